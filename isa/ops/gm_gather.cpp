// Gathers from a table in GM, and scatters to one: whole rows, or single elements.
#include "isa/ops/families.hpp"
#include "isa/ops/lanes.hpp"

namespace ptosim::isa::gm_gather_ops {
namespace {

// The destination is the tile of a gather and the table of a scatter. The source is the other.
constexpr std::size_t kSrc = 1;
constexpr std::size_t kIndices = 2;
constexpr std::size_t kStaging = 3;

/// Whether an index selects a row or an element: the attribute `coalesce`.
enum class Coalesce : uint8_t { Unstated, Rows, Elements };
/// What happens to an index outside the table: the attribute gatherOob or scatterOob.
enum class Outside : uint8_t { Undefined, Clamp, Wrap, Drop };
enum class Atomic : uint8_t { None, Add, Max, Min };
constexpr std::size_t kOutsideAttribute = 1;
constexpr std::size_t kAtomicAttribute = 2;
constexpr std::size_t kConflictAttribute = 3;
/// The hidden operand in which the plan passes whether the op moves rows or single elements.
constexpr std::size_t kByRows = kMaxOperands - 1;

/// Calls visit(part of the tile, part of the table) for each index. The second is empty if the index is dropped.
template <std::size_t Table, typename Visit>
void for_each_index(const Call& call, Visit visit) {
  const View& tile = call.views[kSrc - Table];
  const TempMatrix indices(call.views[kIndices].bits());
  const bool by_rows = call.scalar(kByRows).bits != 0;
  const int64_t per_row = by_rows ? 1 : call.views[Table].cols();
  const int64_t capacity = call.views[Table].rows() * per_row;
  const auto outside = static_cast<Outside>(call.attributes[kOutsideAttribute]);
  for (int64_t i = 0; i < indices->rows() * indices->cols(); ++i) {
    const Scalar given = indices->get(i / indices->cols(), i % indices->cols());
    int64_t index = given.integer();
    if (index >= capacity && (outside == Outside::Undefined || capacity == 0)) {
      throw out_of_bounds("index {} is {}, but the table has {} {}", i, given.as(DType::I32).to_string(), capacity,
                          by_rows ? "rows" : "elements");
    }
    if (outside == Outside::Clamp) index = std::min(index, capacity - 1);
    if (outside == Outside::Wrap) index %= capacity;
    const Rect part = by_rows ? Rect{1, tile.cols(), i, 0} : Rect{1, 1, i / tile.cols(), i % tile.cols()};
    visit(part, index < capacity ? Rect{1, part.cols, index / per_row, index % per_row} : Rect{});
  }
}

template <std::size_t Table>
RecycledVector<Rect> indexed_parts(const Call& call) {
  RecycledVector<Rect> parts;
  for_each_index<Table>(call, [&](const Rect& /*in_tile*/, const Rect& in_table) { parts.push_back(in_table); });
  return parts;
}

void gather(const Call& call) {
  const View& dst = call.views[kDst];
  for_each_index<kSrc>(call, [&](const Rect& in_tile, const Rect& in_table) {
    if (in_table.empty()) return fill(dst.slice(in_tile), {dst.dtype()});
    copy(dst.slice(in_tile), call.views[kSrc].slice(in_table));
  });
}

void scatter(const Call& call) {
  const auto atomic = static_cast<Atomic>(call.attributes[kAtomicAttribute]);
  for_each_index<kDst>(call, [&](const Rect& in_tile, const Rect& in_table) {
    const View src = call.views[kSrc].slice(in_tile);
    const View dst = call.views[kDst].slice(in_table);
    if (atomic == Atomic::None || dst.empty()) return copy(dst, src);
    if (atomic == Atomic::Add) return combine_views<Add>(dst, dst, src);
    (atomic == Atomic::Max ? combine_views<Maximum> : combine_views<Minimum>)(dst, dst, src);
  });
}

/// Whether the table counts as NZ fractals. Only A3's library looks at the table's layout.
template <std::size_t Table>
bool has_fractal_table(const Instruction& op) {
  return op.in_library() && op.on_a3() && op.space(kSrc - Table) == Space::Vec && op.window(Table).layout == Layout::Nz;
}

bool at_most_one(int64_t extent) { return extent <= 1; }

bool has_index_per_element(const Tile& indices, const Tile& data) {
  return !known_to_differ(indices.valid_rows, data.valid_rows) && !known_to_differ(indices.valid_cols, data.valid_cols);
}

template <std::size_t Table>
bool moves_rows(const Instruction& op) {
  const auto coalesce = static_cast<Coalesce>(op.attributes[0]);
  if (coalesce != Coalesce::Unstated) return coalesce == Coalesce::Rows;
  return !has_index_per_element(op.tile(kIndices), op.tile(kSrc - Table));
}

template <std::size_t Table>
void indices_fit(const Instruction& op) {
  require_same_dtype(op, kSrc, kDst);
  require_dtype(op, kIndices, kInt32);
  const Tile& data = op.tile(kSrc - Table);
  const bool by_rows_stated = static_cast<Coalesce>(op.attributes[0]) == Coalesce::Rows;
  if ((data.space == Space::Mat) != (op.space(kIndices) == Space::Gm)) {
    throw invalid("idx must be {}", data.space == Space::Mat ? "a view of GM for a dst in mat" : "a tile in vec");
  }
  if (op.has(kStaging) != (data.space == Space::Mat && !by_rows_stated)) {
    throw invalid("scratch must be given exactly for a gather of elements into mat");
  }
  require_layout(op, kSrc - Table,
                 {data.space == Space::Mat || has_fractal_table<Table>(op) ? Layout::Nz : Layout::Nd});
  if (op.has(kStaging)) require_same_dtype(op, kStaging, kDst);
  if (data.space == Space::Mat) return require_fractal(op, kDst, kOperandFractalBytes);
  require_layout(op, kIndices, {Layout::Nd, Layout::Dn});
  if (!moves_rows<Table>(op)) return require_same_valid_shape(op, kIndices, kSrc - Table);
  const Tile& indices = op.tile(kIndices);
  const bool in_a_row = by_rows_stated && indices.order == Order::RowMajor;
  if (!at_most_one(in_a_row ? indices.valid_rows : indices.valid_cols) ||
      known_to_differ(in_a_row ? indices.valid_cols : indices.valid_rows, data.valid_rows)) {
    throw invalid(
        "to move rows, idx must be one row_major row or one col_major column, with an index for each valid row of {}",
        op.name(kSrc - Table));
  }
}

void scatter_options_fit(const Instruction& op) {
  const auto atomic = static_cast<Atomic>(op.attributes[kAtomicAttribute]);
  if (op.attributes[0] == 0 && std::ranges::any_of(op.attributes, [](int32_t choice) { return choice != 0; })) {
    throw invalid("scatterAtomicOp, scatterOob and scatterConflict need coalesce");
  }
  if (op.on_a3() && op.attributes[kConflictAttribute] != 0) throw invalid("scatterConflict is for a5 only");
  if (atomic == Atomic::None) return;
  if (op.in_library() && op.on_a3()) {
    if (atomic != Atomic::Add) throw invalid("on a3, the only atomic op is add");
    return require_dtype(op, kSrc, kFloats | DTypes{DType::I8, DType::I16, DType::I32});
  }
  require_dtype(op, kSrc, kInt32 | (atomic == Atomic::Add ? kHalfAndFloat : DTypes{DType::F32}));
}

/// Plans the accesses to the table and the indices. The table is seen as a matrix with one row for each value of an
/// index.
template <std::size_t Table>
void plan_table(const Instruction& op, Plan& plan) {
  const Window& table = op.window(Table);
  const Rect data = plan.uses[kSrc - Table].rect;
  const bool by_rows = moves_rows<Table>(op);
  const int64_t rows = by_rows ? folded_shape(table, Layout::Nd).rows : table.count();
  int64_t stride = 1;
  // A5's kernels for UB take the rows to lie back to back, whatever the view's stride.
  if (by_rows)
    stride =
        table.rank > 1 && (op.on_a3() || op.space(kDst) == Space::Mat) ? table.dims[table.rank - 2].stride : data.cols;
  const int64_t cols = by_rows ? data.cols : 1;
  plan.uses[Table] = {.role = plan.uses[Table].role,
                      .rect = {data.empty() ? 0 : rows, cols},
                      .indexed = true,
                      .seen_as = Window::matrix(table.dtype, table.corner(), rows, cols, stride)};
  if (has_fractal_table<Table>(op) && !data.empty()) {
    // The rows of a fractal table move whole, whatever the tile's valid columns.
    const Rect whole = folded_shape(table, Layout::Nz);
    if (whole.empty()) throw invalid("the table has no elements");
    plan.uses[Table] = {.role = plan.uses[Table].role, .rect = whole, .fold = Layout::Nz, .indexed = true};
    if (by_rows) plan.uses[kSrc - Table].rect.cols = whole.cols;
  }
  plan.uses[kByRows].seen_as = Scalar{DType::U8, by_rows ? 1U : 0U};

  Plan::Use& indices = plan.uses[kIndices];
  if (op.space(kIndices) == Space::Gm) {
    const int64_t count = by_rows ? data.rows : data.rows * data.cols;
    indices.seen_as =
        Window::matrix(op.dtype(kIndices), op.window(kIndices).corner(), 1, op.window(kIndices).count(), 0);
    indices.rect = {1, count};
  } else if (by_rows && op.in_library() && op.on_a3() && op.tile(kIndices).order == Order::RowMajor) {
    // The library takes them in one run, whatever their valid shape.
    indices.cover(op.tile(kIndices).recast(op.dtype(kIndices), 1, data.rows));
  } else if (by_rows) {
    indices.rect = indices.rect.cols > 1 || op.tile(kIndices).rows == 1 ? Rect{1, data.rows} : Rect{data.rows, 1};
  } else {
    indices.rect = data;
  }
}

using enum Pipe;

/// A3 moves single elements on the scalar unit, fenced off from the other pipes.
const BuiltInSync kElementMacro{.before = {{V, S}, {MTE2, S}, {MTE3, S}}, .after = {{S, V}, {S, MTE2}, {S, MTE3}}};

void plan_gather(const Instruction& op, Plan& plan) {
  plan_table<kSrc>(op, plan);
  // The flag from S to MTE2 follows the loads, so it does not protect them from an earlier scalar write.
  static const BuiltInSync rows{.before = {{V, S}, {MTE3, S}},
                                .first_operand = kIndices,
                                .after = {{S, MTE2}, {MTE2, V}, {MTE2, MTE3}, {S, V}, {S, MTE3}}};
  static const BuiltInSync into_l1{.first_operand = kIndices, .between = {{S, MTE2}}};
  if (op.space(kDst) == Space::Mat) {
    plan.built_in_sync = &into_l1;
  } else if (op.on_a3()) {
    plan.built_in_sync = moves_rows<kSrc>(op) ? &rows : &kElementMacro;
    if (plan.built_in_sync != &rows) plan.pipe = S;
  }
}

void plan_scatter(const Instruction& op, Plan& plan) {
  plan_table<kDst>(op, plan);
  if (op.attributes[kAtomicAttribute] != 0) plan.uses[kDst].role = Role::Atomic;
  if (!op.on_a3()) return;
  static const BuiltInSync rows{.before = {{V, S}, {MTE2, S}},
                                .first_operand = kIndices,
                                .between = {{S, MTE3}},
                                .after = {{MTE3, S}, {MTE3, V}, {MTE3, MTE2}}};
  plan.built_in_sync = moves_rows<kDst>(op) ? &rows : &kElementMacro;
  if (plan.built_in_sync != &rows) plan.pipe = S;
}

}  // namespace

std::vector<OpDef> rows() {
  using enum Space;
  constexpr DTypesByArch kTypes{kUpTo32Bits, kUpTo32Bits | kFp8 | DTypes{DType::HiF8}};
  const AttributeDef coalesce{"coalesce", {"", "row", "elem"}};
  const OperandDef indices = in("idx").own_type().within({Vec, Gm});
  // clang-format off
  return {
      {.name = "mgather", .summary = "the rows or elements of a table in GM at the given indices",
       .operands = {out("dst"), in("mem"), indices, scratch("scratch", kEveryArch).within({Gm})},
       .attributes = {required(coalesce), {"gatherOob", {"undefined", "clamp", "wrap", "zero"}}},
       .routes = {{Gm, Vec, MTE2, kOnA3}, {Gm, Vec, S, kOnA3}, {Gm, Vec, V, kOnA5}, {Gm, Mat, MTE2}}, .dtypes = kTypes,
       .rules = {indices_fit<kSrc>}, .plan = plan_gather, .compute = gather, .traits = {Trait::ReadsIndices},
       .domain = {Needs::GatherIndex, {kIndices}},
       .locate = indexed_parts<kSrc>,
       .note = "Indices are unsigned. Without gatherOob, one that leaves the table is out of bounds. On A3, C++ "
               "may pair an NZ table with an NZ tile; indices then count along the matrix, not its fractals."},
      {.name = "mscatter", .summary = "puts rows or elements into a table in GM at the given indices",
       .operands = {out("mem"), in("src"), indices},
       .attributes = {coalesce, {"scatterOob", {"undefined", "clamp", "wrap", "skip"}},
                      {"scatterAtomicOp", {"none", "add", "max", "min"}}, {"scatterConflict", {"", "default", "last"}}},
       .routes = {{Vec, Gm, MTE3, kOnA3}, {Vec, Gm, S, kOnA3}, {Vec, Gm, V, kOnA5}}, .dtypes = kTypes,
       .rules = {scatter_options_fit, indices_fit<kDst>}, .plan = plan_scatter, .compute = scatter,
       .traits = {Trait::ReadsIndices}, .domain = {Needs::ScatterIndex, {kIndices}}, .locate = indexed_parts<kDst>,
       .note = "Of equal indices, the last wins. A5 promises that only with scatterConflict = last."},
  };
  // clang-format on
}

}  // namespace ptosim::isa::gm_gather_ops
