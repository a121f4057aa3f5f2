// Ops that move elements from one tile to another, often into another memory and layout.
#include "isa/ops/fixpipe.hpp"
#include "isa/ops/fractal_layout.hpp"
#include "isa/ops/lanes.hpp"

namespace ptosim::isa::move_ops {
namespace {

constexpr std::size_t kSrc = 1;
constexpr std::size_t kRow = 2;
constexpr std::size_t kCol = 3;
constexpr std::size_t kMoveFp = 2;
constexpr std::size_t kPlacedFp = 4;
/// The hidden operand for the second vector core's dst, when an accumulator is split between the two cores.
constexpr std::size_t kTwin = kMaxOperands - 1;

constexpr std::size_t kTargetAttribute = 1;
/// Which vector cores receive an accumulator: the attribute accToVecMode.
enum class Target : uint8_t { Unstated, Vector0, Vector1, SplitRows, SplitCols };

constexpr std::size_t kPhaseAttribute = 2;  // Of tmov.
constexpr std::size_t kSplitAttribute = 2;  // Of tinsert.

/// Repacks 4-bit elements. Each byte of `src` pairs the elements of two columns, and each byte of `dst` those of two
/// rows.
void pair_rows(const View& dst, const View& src) {
  const Lanes<int64_t> bytes = read<int64_t>(src.bits());
  const auto element = [&](int64_t row, int64_t col) { return (bytes(row, col / 2) >> (col % 2 * 4)) & 0xF; };
  Lanes<int64_t> pairs(dst.rows(), dst.cols());
  for (int64_t row = 0; row < dst.rows(); ++row) {
    for (int64_t col = 0; col < dst.cols(); ++col)
      pairs(row, col) = element(2 * row, col) | element(2 * row + 1, col) << 4;
  }
  write(dst.bits(), pairs);
}

template <std::size_t Fp>
void move(const Call& call) {
  const View& dst = call.views[kDst];
  const View& src = call.views[kSrc];
  if (is_packed(src.dtype()) && src.rows() > dst.rows()) return pair_rows(dst, src);
  if (is_packed(src.dtype()) && src.cols() > dst.cols()) return pair_rows(dst.transposed(), src.transposed());
  // On the way into the bias table, f16 and bf16 widen.
  if (call.from == Space::Mat && size_of(dst.dtype()) != size_of(src.dtype())) return write(dst, read<float>(src));
  copy_through_fixpipe(call, Fp, dst, src.slice({dst.rows(), dst.cols()}));
  if (!call.touches(kTwin)) return;
  const View& twin = call.views[kTwin];
  copy_through_fixpipe(call, Fp, twin,
                       src.slice({twin.rows(), twin.cols(), src.rows() - twin.rows(), src.cols() - twin.cols()}));
}

template <std::size_t Fp>
void movable(const Instruction& op) {
  require_fixpipe_form(op, Fp);
  const Tile& dst = op.tile(kDst);
  const Tile& src = op.tile(kSrc);
  const auto target = static_cast<Target>(op.attributes[kTargetAttribute]);
  if (target != Target::Unstated && (src.space != Space::Acc || dst.space != Space::Vec)) {
    throw invalid("accToVecMode is for a move from acc to vec");
  }
  if (target >= Target::SplitRows && (op.has(Fp) || op.has(Fp + 1)))
    throw invalid("a split between the vector cores cannot quantise");
  if (op.has(Fp) || op.attributes[0] != 0) require_layout(op, kSrc, {Layout::Nz});
  if (src.space == Space::Acc) return;
  const bool widens_bias = dst.space == Space::Bias && dst.dtype == DType::F32 && kFloats.contains(src.dtype);
  if (!widens_bias) require_same_size(op, kSrc, kDst);
}

/// Returns the shape of src that fills the rectangle `dst`. In C++, 4-bit elements pair up along the rows of their
/// fractals.
Rect source_of(const Instruction& op, const Rect& dst) {
  const bool pairs_rows = op.tile(kDst).boxing == Boxing::ColMajor;
  if (!op.in_library() || op.space(kSrc) != Space::Mat || !is_packed(op.dtype(kSrc)) ||
      pairs_rows == (op.tile(kSrc).boxing == Boxing::ColMajor))
    return dst;
  return pairs_rows ? Rect{2 * dst.rows, ceil_div(dst.cols, 2)} : Rect{ceil_div(dst.rows, 2), 2 * dst.cols};
}

void moves_whole(const Instruction& op) {
  const Tile& dst = op.tile(kDst);
  const Tile& src = op.tile(kSrc);
  if (op.attributes[kPhaseAttribute] != 0 && (!op.in_library() || src.space != Space::Acc))
    throw invalid("stPhase is for C++, and a src in acc");
  const Rect wanted = source_of(op, {dst.rows, dst.cols});
  if (src.space == Space::Mat && (src.rows != wanted.rows || src.cols != wanted.cols)) {
    throw invalid("src is {}x{}, but dst is {}x{}", src.rows, src.cols, dst.rows, dst.cols);
  }
  const bool repacks = op.arch == Arch::A5 && src.layout() == Layout::Nd && dst.boxing != Boxing::None;
  if (src.space == Space::Vec && dst.space == Space::Vec && !repacks && src.layout() != dst.layout()) {
    throw invalid("src and dst must have the same layout");
  }
}

/// Requires the operand Part to fit inside the operand Whole at (row, col). As in ptoas, an insertion counts only its
/// valid region.
template <std::size_t Part, std::size_t Whole>
void part_fits(const Instruction& op) {
  if (op.space(kSrc) != Space::Acc) require_same_dtype(op, kSrc, kDst);
  const Tile& tile = op.tile(Part);
  const Rect part = Part == kDst ? Rect{tile.rows, tile.cols}
                                 : Rect{std::max<int64_t>(tile.valid_rows, 0), std::max<int64_t>(tile.valid_cols, 0)};
  const Tile& whole = op.tile(Whole);
  for (const auto& [index, size, limit] :
       {std::tuple(kRow, part.rows, whole.rows), std::tuple(kCol, part.cols, whole.cols)}) {
    if (op.integer(index) == kDynamic || (op.integer(index) >= 0 && op.integer(index) <= limit - size)) continue;
    throw invalid("{} is {}, but {}'s {} must lie within {}'s {}", op.name(index), op.integer(index), op.name(Part),
                  size, op.name(Whole), limit);
  }
}

void leaves_accumulator_in_fractals(const Instruction& op) {
  if (op.space(kSrc) != Space::Acc) return;
  require_layout(op, kSrc, {Layout::Nz});
  if (op.space(kDst) != Space::Mat) return;
  require_layout(op, kDst, {Layout::Nz});
  if (op.on_a3()) require_fractal(op, kDst, kOperandFractalBytes);
}

void extractable(const Instruction& op) {
  leaves_accumulator_in_fractals(op);
  if (op.space(kDst) == Space::Left) require_layout(op, kDst, {Layout::Nz, Layout::Zz});
  if (op.space(kDst) == Space::Right) require_layout(op, kDst, {Layout::Zn});
  if (op.space(kDst) == Space::Left || op.space(kDst) == Space::Right) {
    require_layout(op, kSrc, {Layout::Nd, Layout::Nz, Layout::Zn, Layout::Zz});
  }
  if (op.space(kSrc) != Space::Vec || op.space(kDst) != Space::Vec) return;
  if (!op.on_a3()) require_layout(op, kSrc, {Layout::Nd, op.in_library() ? Layout::Nz : Layout::Nd});
  require_layout(op, kDst, {op.tile(kSrc).layout()});
}

void insertable(const Instruction& op) {
  leaves_accumulator_in_fractals(op);
  if (op.space(kDst) == Space::Mat && !op.in_library()) require_layout(op, kDst, {Layout::Nz});
  if (op.space(kSrc) == Space::Vec && op.space(kDst) == Space::Vec) require_layout(op, kDst, {op.tile(kSrc).layout()});
  if (op.attributes[kSplitAttribute] == 0) return;
  if (op.space(kSrc) != Space::Vec || op.space(kDst) != Space::Mat)
    throw invalid("tinsertMode is for a move from vec to mat");
  require_layout(op, kSrc, {Layout::Nz});
}

/// Returns the rectangle that a move into `dst` writes. L0A and L0B are loaded by whole tiles, unless they are compact.
Rect moved_into(const Tile& dst, Rect valid) {
  if (dst.space == Space::Bias || dst.space == Space::Scaling) return {dst.rows, dst.cols};
  if (dst.space != Space::Left && dst.space != Space::Right) return valid;
  if (dst.compact != Compact::Null && valid.empty()) return valid;
  return {dst.stored_shape()[0], dst.stored_shape()[1]};
}

/// Returns src as a move reads it. A3 takes the pitch of an accumulator from its rows, even if it is compact.
Tile source_as_moved(const Instruction& op) {
  Tile src = op.tile(kSrc);
  if (op.on_a3() && src.space == Space::Acc) src.compact = Compact::Null;
  return src;
}

/// Plans dst of a move into L0A or L0B on A3, which lays out whole fractals with a pitch of its own.
void plan_l0_load(const Instruction& op, Plan& plan, int64_t row, int64_t col) {
  const Tile& dst = op.tile(kDst);
  Rect& rect = plan.uses[kDst].rect;
  if (!op.on_a3() || (dst.space != Space::Left && dst.space != Space::Right) || dst.rows == 1 || rect.empty()) return;
  const Rect shape = shape_of_l0_load(op);
  plan.uses[kDst].seen_as = laid_out_as(dst, shape);
  // What the last fractals take from beyond src is never valid.
  const Tile& src = op.tile(kSrc);
  rect = {std::max(std::min(shape.rows, src.rows - row), dst.valid_rows),
          std::max(std::min(shape.cols, src.cols - col), dst.valid_cols)};
}

/// Plans the fixpipe, and decides which core's memory is written. A move between UB and either L0C or L1 writes the
/// memory of another core, or of two.
void plan_route(const Instruction& op, Plan& plan, std::size_t fp) {
  plan_fixpipe(op, plan, fp);
  if (op.space(kSrc) == Space::Acc) plan.uses[kSrc].seen_as = source_as_moved(op);
  Tile dst = op.tile(kDst);
  if (op.in_library() && op.space(kSrc) == Space::Vec && dst.space == Space::Mat) {
    // The copy engine does not convert layouts, so dst takes that of src.
    dst.order = op.tile(kSrc).order;
    dst.boxing = op.tile(kSrc).boxing;
    dst.fractal_bytes = op.tile(kSrc).fractal_bytes;
    verify_layout(dst);
  }
  if (dst.holder != Holder::Self || (op.space(kSrc) == Space::Vec) == (dst.space == Space::Vec)) return;
  const auto target = static_cast<Target>(op.attributes[kTargetAttribute]);
  dst.holder = dst.space == Space::Mat ? Holder::Cube : target == Target::Vector1 ? Holder::Vector1 : Holder::Vector0;
  plan.uses[kDst].seen_as = dst;
  if (target < Target::SplitRows) return;
  const Rect& src = plan.uses[kSrc].rect;
  Rect& half = plan.uses[kDst].rect;
  half.rows = src.rows / (target == Target::SplitRows ? 2 : 1);
  half.cols = src.cols / (target == Target::SplitCols ? 2 : 1);
  dst.holder = Holder::Vector1;
  plan.uses[kTwin] = {.role = Role::Write, .rect = half, .seen_as = dst};
}

/// Widens both rectangles to whole blocks, which is what the fixpipe and a copy of NZ fractals move. With `all_rows`,
/// rows that are not valid are moved too.
void widen_to_blocks(const Instruction& op, Plan& plan, std::size_t fp, bool all_rows) {
  const Tile& dst = op.tile(kDst);
  const Tile src = source_as_moved(op);
  Rect& to = plan.uses[kDst].rect;
  Rect& from = plan.uses[kSrc].rect;
  if (from.empty() || std::min({from.first_row, from.first_col, to.first_row, to.first_col}) < 0) return;
  if (to.first_row > dst.rows || to.first_col > dst.cols) return;
  const auto target = static_cast<Target>(op.attributes[kTargetAttribute]);
  const int64_t row_parts = target == Target::SplitRows ? 2 : 1;
  const int64_t col_parts = target == Target::SplitCols ? 2 : 1;
  const int64_t block = dst.layout() == Layout::Nz ? dst.fractal_shape()[1] : elements_per_block(dst.dtype);
  const int64_t unit = target >= Target::SplitRows ? kFractalRows * col_parts : block;
  // The widening stops at the edge of each tile, since no kernel may rely on what is moved beyond it.
  const int64_t scaled = op.has(fp) ? op.tile(fp).flat(DType::U64).cols : src.cols;
  const int64_t most_cols =
      std::min(std::min(src.stored_shape()[1], scaled) - from.first_col, (dst.cols - to.first_col) * col_parts);
  const int64_t most_rows =
      std::min(std::min(src.rows, src.stored_shape()[0]) - from.first_row, (dst.rows - to.first_row) * row_parts);
  to.cols = from.cols = std::max(from.cols, std::min(round_up(from.cols, unit), most_cols));
  if (!all_rows) return;
  const int64_t rows = src.space == Space::Acc ? src.rows : round_up(from.rows, kFractalRows);
  to.rows = from.rows = std::max(from.rows, std::min(rows, most_rows));
}

bool sends_fractals_to_l1(const Instruction& op) {
  return op.space(kSrc) == Space::Vec && op.space(kDst) == Space::Mat && op.tile(kSrc).layout() == Layout::Nz;
}

bool makes_fractals_of_sums(const Instruction& op) {
  return op.space(kSrc) == Space::Acc && op.tile(kDst).layout() == Layout::Nz;
}

/// Plans a dst of NZ fractals that are made in UB. A5 spaces the columns of fractals for the valid rows, and not for
/// the tile's rows.
void plan_new_fractals(const Instruction& op, Plan& plan) {
  Tile dst = op.tile(kDst);
  if (op.on_a3() || dst.compact == Compact::RowPlusOne || dst.is_subview()) return;
  dst.rows = std::min(round_up(dst.valid_rows, kFractalRows), dst.rows);
  if (dst.rows > 0) plan.uses[kDst].seen_as = dst;
}

void plan_move(const Instruction& op, Plan& plan) {
  Rect& dst = plan.uses[kDst].rect;
  Rect& src = plan.uses[kSrc].rect;
  if (op.space(kSrc) == Space::Acc) {
    dst = src;
  } else if (sends_fractals_to_l1(op)) {
    src = dst;
  } else {
    // A3's moves out of L1 do not look at src's valid shape.
    const bool ignores_src = op.on_a3() && op.space(kSrc) == Space::Mat;
    dst =
        moved_into(op.tile(kDst), ignores_src ? dst : Rect{std::min(dst.rows, src.rows), std::min(dst.cols, src.cols)});
    plan_l0_load(op, plan, 0, 0);
    src = source_of(op, dst);
  }
  if (makes_fractals_of_sums(op) || sends_fractals_to_l1(op)) widen_to_blocks(op, plan, kMoveFp, true);
  if (op.space(kDst) == Space::Vec && op.tile(kSrc).layout() == Layout::Nd && op.tile(kDst).layout() == Layout::Nz)
    plan_new_fractals(op, plan);
  // The library drops the phase of a move into L1.
  if (op.space(kDst) == Space::Vec) plan.phase = static_cast<Phase>(op.attributes[kPhaseAttribute]);
  plan_route(op, plan, kMoveFp);
}

/// Whether the op is a copy of NZ fractals out of UB on A5. A single element is copied alone, without its block.
bool copies_fractals(const Instruction& op, const Rect& part) {
  return !op.on_a3() && op.space(kSrc) == Space::Vec && op.tile(kSrc).layout() == Layout::Nz &&
         part.rows * part.cols > 1;
}

void plan_extract(const Instruction& op, Plan& plan) {
  Rect& dst = plan.uses[kDst].rect;
  dst = moved_into(op.tile(kDst), dst);
  plan_l0_load(op, plan, op.integer(kRow), op.integer(kCol));
  // A split starts from src's valid shape, not from dst's.
  if (static_cast<Target>(op.attributes[kTargetAttribute]) >= Target::SplitRows) dst = plan.uses[kSrc].rect;
  const Rect shape = source_of(op, dst);
  plan.uses[kSrc].rect = {shape.rows, shape.cols, op.integer(kRow), op.integer(kCol)};
  if (op.space(kSrc) == Space::Acc || copies_fractals(op, dst))
    widen_to_blocks(op, plan, kPlacedFp, sends_fractals_to_l1(op));
  plan_route(op, plan, kPlacedFp);
}

void plan_insert(const Instruction& op, Plan& plan) {
  const Rect& src = plan.uses[kSrc].rect;
  plan.uses[kDst].rect = {src.rows, src.cols, op.integer(kRow), op.integer(kCol)};
  if (makes_fractals_of_sums(op) || copies_fractals(op, src))
    widen_to_blocks(op, plan, kPlacedFp, op.space(kSrc) == Space::Acc || op.attributes[kSplitAttribute] != 0);
  plan_route(op, plan, kPlacedFp);
}

void makes_fractals(const Instruction& op) {
  require_layout(op, kSrc, {Layout::Nd});
  require_layout(op, kDst, {Layout::Nz});
}

void plan_fractal_extract(const Instruction& op, Plan& plan) {
  const Rect& dst = plan.uses[kDst].rect;
  plan.uses[kSrc].rect = {dst.rows, dst.cols, op.integer(kRow), op.integer(kCol)};
  plan_new_fractals(op, plan);
  const bool starts_a_block = op.integer(kCol) * size_of(op.dtype(kSrc)) % kBlockBytes == 0;
  if (dst.rows * dst.cols == 1 || (!starts_a_block && op.on_a3())) plan_scalar_loop(plan);
}

// ---- MX exponents into the fractals that the cube unit reads

bool groups_run_down(const Attributes& attributes) { return attributes[0] == 0; }

void pack_exponents(const Call& call) {
  const View& dst = call.views[kDst];
  const TempMatrix src(call.views[kSrc]);
  const View values = groups_run_down(call.attributes) ? src->transposed() : *src;
  fill(dst, {dst.dtype()});
  copy(dst.slice({values.rows(), values.cols()}), values);
}

void exponents_fit(const Instruction& op) {
  require_same_dtype(op, kSrc, kDst);
  require_layout(op, kSrc, {Layout::Nd});
  require_layout(op, kDst, {Layout::Zz});
  if (op.in_library()) return;
  const auto count = [&](std::size_t i) {
    if (!op.valid_rows(i).known() || !op.valid_cols(i).known())
      throw invalid("{} must have a static valid shape", op.name(i));
    return Extent(op.tile(i).valid_rows * op.tile(i).valid_cols, op.name(i), "valid elements");
  };
  require_equal(count(kSrc), count(kDst));
  const int64_t groups = groups_run_down(op.attributes) ? op.tile(kSrc).valid_rows : op.tile(kDst).valid_cols;
  if (groups % 2 != 0) throw invalid("the number of groups must be even, found {}", groups);
}

void plan_exponents(const Instruction& op, Plan& plan) {
  const Tile& src = op.tile(kSrc);
  const Tile& dst = op.tile(kDst);
  const bool down = groups_run_down(op.attributes);
  const Rect shape = down ? Rect{src.valid_cols, src.valid_rows} : Rect{dst.valid_rows, dst.valid_cols};
  if (shape.empty()) return;
  if (shape.cols % 2 != 0) throw invalid("the number of groups must be even, found {}", shape.cols);
  if (!down) plan.uses[kSrc].cover(src.recast(src.dtype, shape.rows, shape.cols));
  Tile packed = dst.recast(dst.dtype, round_up(shape.rows, kFractalRows), shape.cols);
  packed.boxing = Boxing::RowMajor;
  packed.fractal_bytes = kScaleFractalBytes;
  if (packed.size_bytes() > dst.span_bytes())
    throw out_of_bounds("the fractals take {} bytes, but dst has {}", packed.size_bytes(), dst.span_bytes());
  plan.uses[kDst].cover(packed);
}

OpDef between_tiles(std::vector<Route> routes, OpDef op) {
  using enum Space;
  op.operands.insert(op.operands.begin(), {out("dst"), in("src")});
  op.attributes.insert(
      op.attributes.begin(),
      {"accToVecMode", {"", "single_mode_vec0", "single_mode_vec1", "dual_mode_split_m", "dual_mode_split_n"}});
  op.routes = {kOnVector, {Acc, Mat, Pipe::FIX}, {Acc, Vec, Pipe::FIX, kOnA5}, {Vec, Mat, Pipe::MTE3, kOnA5}};
  op.routes.insert(op.routes.end(), routes.begin(), routes.end());
  op.dtypes = {kUpTo32Bits | kInt64, kUpTo32Bits | kInt64 | kLowPrecision};
  return with_fixpipe(std::move(op));
}

}  // namespace

std::vector<OpDef> rows() {
  using enum Space;
  const auto from_l1 = [](Pipe to_scaling) {
    return std::vector<Route>{{Mat, Left, Pipe::MTE1},
                              {Mat, Right, Pipe::MTE1},
                              {Mat, Bias, Pipe::MTE1},
                              {Mat, Scaling, to_scaling},
                              {Mat, LeftScale, Pipe::MTE1, kOnA5},
                              {Mat, RightScale, Pipe::MTE1, kOnA5}};
  };
  constexpr std::string_view kWholeTiles =
      "Into left and right it moves the whole tile, as the library does, or with compact=1 the fractals of its valid "
      "shape. From acc into fractals it moves whole blocks, valid or not.";
  // clang-format off
  return {
      between_tiles(from_l1(Pipe::FIX),
                    {.name = "tmov", .summary = "copies a tile", .attributes = {phase_attribute("stPhase")},
                     .rules = {movable<kMoveFp>, moves_whole}, .plan = plan_move,
                     .compute = move<kMoveFp>, .traits = {Trait::Elementwise}, .note = kWholeTiles}),
      {.name = "tmov", .summary = "lays out MX exponents in 16x2 fractals",
       .operands = {out("dst"), in("src"), {.name = "tmp", .role = Role::Scratch}},
       .attributes = {{"grpAxis", {"axis0", "axis1"}, 1}}, .routes = {kOnA5Vector},
       .dtypes = {{{}, {DType::U8, DType::HiF8, DType::F8E8M0}}}, .rules = {exponents_fit}, .plan = plan_exponents,
       .compute = pack_exponents},
      between_tiles(from_l1(Pipe::MTE1),
                    {.name = "textract", .summary = "copies the part of src that starts at (row, col)",
                     .operands = {scalar("row"), scalar("col")},
                     .rules = {integer_scalars, movable<kPlacedFp>, part_fits<kDst, kSrc>, extractable},
                     .plan = plan_extract, .compute = move<kPlacedFp>, .note = kWholeTiles}),
      library_only({.name = "textract.nz",
                    .summary = "textract from rows into NZ fractals, for each dst of a TEXTRACT with two",
                    .operands = {out("dst"), in("src"), scalar("row"), scalar("col")}, .routes = {kOnVector},
                    .dtypes = kMovableTypes, .rules = {same_dtype, makes_fractals}, .plan = plan_fractal_extract,
                    .compute = copy_source,
                    .note = "The scalar unit copies a single element and, on a3, a part that starts inside a block."}),
      between_tiles({}, {.name = "tinsert", .summary = "copies src into the part of dst that starts at (row, col)",
                         .operands = {scalar("row"), scalar("col")},
                         .attributes = {{"tinsertMode", {"", "split2", "split4"}}},
                         .rules = {integer_scalars, movable<kPlacedFp>, part_fits<kSrc, kDst>, insertable},
                         .plan = plan_insert, .compute = move<kPlacedFp>}),
  };
  // clang-format on
}

}  // namespace ptosim::isa::move_ops
