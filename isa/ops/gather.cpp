// Gathers and scatters inside UB. An index counts from the start of a tile's bytes, whatever its valid shape.
#include "isa/ops/families.hpp"
#include "isa/ops/lanes.hpp"
#include "isa/ops/pattern.hpp"

namespace ptosim::isa::gather_ops {
namespace {

constexpr std::size_t kSrc = 1;
constexpr std::size_t kIndices = 2;
constexpr std::size_t kTmp = 3;

int64_t checked_index(const View& indices, int64_t row, int64_t col, int64_t last, std::string_view target) {
  const int64_t index = indices.bits().get(row, col).integer();
  if (index <= last) return index;
  throw out_of_bounds("the index at ({}, {}) is {}, but the last in {} is {}", row, col,
                      indices.get(row, col).to_string(), target, last);
}

// ---- By index

void gather(const Call& call) {
  const View& dst = call.views[kDst];
  const TempMatrix src(call.views[kSrc]);
  const TempMatrix indices(call.views[kIndices]);
  const Lanes<int64_t> places = read<int64_t>(indices->bits());
  if (!dst.empty() && places.maxCoeff() < src->cols()) {
    const auto element_at = [&](int64_t index) {
      return Scalar::load(dst.dtype(), src->memory + index * size_of(dst.dtype())).bits;
    };
    return write(dst.bits(), Lanes<uint64_t>(places.unaryExpr(element_at)));
  }
  // Go element by element, so that the elements before a bad index are still gathered.
  for (int64_t row = 0; row < dst.rows(); ++row) {
    for (int64_t col = 0; col < dst.cols(); ++col) {
      dst.set(row, col, src->get(0, checked_index(*indices, row, col, src->cols() - 1, "src")));
    }
  }
}

void indices_fit(const Instruction& op) {
  require_dtype(op, kIndices, op.on_a3() ? kInt32 : kInt16 | kInt32);
  for (const std::size_t i : {kDst, kIndices}) require_layout(op, i, {Layout::Nd, Layout::Dn});
  if (!op.on_a3() || op.in_library()) return;
  if (!op.has(kTmp)) throw invalid("on a3, the form with indices needs a tmp");
  require_same_dtype(op, kTmp, kIndices);
  require_same_valid_shape(op, kTmp, kIndices);
}

void plan_gather(const Instruction& op, Plan& plan) {
  // ptoas lets these pass, and the library then reads the indices at the wrong width.
  if (size_of(op.dtype(kDst)) != 2) require_dtype(op, kIndices, size_of(op.dtype(kDst)) >= 4 ? kInt32 : kInt16);
  plan.uses[kIndices].rect = plan.uses[kDst].rect;
  plan.uses[kSrc].cover(op.tile(kSrc).flat(op.dtype(kSrc)));
  plan.uses[kSrc].is_table = true;
}

void gather_blocks(const Call& call) {
  const View& dst = call.views[kDst];
  const TempMatrix src(call.views[kSrc]);
  const TempMatrix offsets(call.views[kIndices]);
  const int64_t element = size_of(dst.dtype());
  const int64_t block = kBlockBytes / element;
  for (int64_t row = 0; row < dst.rows(); ++row) {
    for (int64_t col = 0; col < dst.cols(); col += block) {
      const int64_t count = std::min(block, dst.cols() - col);
      const int64_t offset = checked_index(*offsets, row, col / block, src->cols() - count * element, "src's bytes");
      copy(dst.slice({1, count, row, col}), View::dense(src->at(0, offset), dst.dtype(), 1, count));
    }
  }
}

void offsets_fit(const Instruction& op) {
  require_dtype(op, kIndices, kInt32);
  require_dtype(op, kDst, kUpTo32Bits);
  if (op.on_a3()) require_layout(op, kDst, {Layout::Nd});
}

void plan_gather_blocks(const Instruction& op, Plan& plan) {
  const Rect& dst = plan.uses[kDst].rect;
  plan.uses[kIndices].rect = {dst.rows, ceil_div(dst.cols * size_of(op.dtype(kDst)), kBlockBytes)};
  plan.uses[kSrc].cover(op.tile(kSrc).flat(DType::U8));
  plan.uses[kSrc].is_table = true;
}

void scatter(const Call& call) {
  const View& dst = call.views[kDst];
  const TempMatrix src(call.views[kSrc]);
  const TempMatrix indices(call.views[kIndices]);
  fill(dst, {dst.dtype()});
  for (int64_t row = 0; row < src->rows(); ++row) {
    for (int64_t col = 0; col < src->cols(); ++col) {
      dst.set(0, checked_index(*indices, row, col, dst.cols() - 1, "dst"), src->get(row, col));
    }
  }
}

void scatter_indices_fit(const Instruction& op) {
  require_dtype(op, kIndices, size_of(op.dtype(kDst)) >= 4 ? kInt32 : kInt16);
  require_same_valid_shape(op, kIndices, kSrc);
  require_layout(op, kIndices, {Layout::Nd});
}

void plan_scatter(const Instruction& op, Plan& plan) {
  plan.uses[kSrc].rect = plan.uses[kIndices].rect;
  plan.uses[kDst].cover(op.tile(kDst).flat(op.dtype(kDst)));
  // A3 clears dst on the vector unit, and scatters on the scalar unit.
  if (op.on_a3()) plan.pipe = Pipe::S;
}

// ---- By pattern

template <std::size_t Dense, std::size_t Sparse>
void pattern_fits(const Instruction& op) {
  require_same_size(op, kSrc, kDst);
  const Pattern pattern(op.attributes);
  const auto spread = [&](const Extent& extent) {
    return if_known(extent, [&](int64_t n) { return n * pattern.step; });
  };
  require_equal(op.valid_rows(Sparse), pattern.of_rows ? spread(op.valid_rows(Dense)) : op.valid_rows(Dense));
  require_equal(op.valid_cols(Sparse), pattern.of_rows ? op.valid_cols(Dense) : spread(op.valid_cols(Dense)));
}

void rows_have_no_gaps(const Instruction& op) {
  if (!Pattern(op.attributes).of_rows && op.tile(kDst).rows > 1) require_equal(op.valid_cols(kDst), op.cols(kDst));
}

void plan_gather_pattern(const Instruction& op, Plan& plan) {
  const Pattern pattern(op.attributes);
  Rect& dst = plan.uses[kDst].rect = plan.uses[kSrc].rect;
  int64_t& side = pattern.of_rows ? dst.rows : dst.cols;
  side = pattern.count_in(side);
  const bool is_wide = size_of(op.dtype(kDst)) == 8;
  if (is_wide && pattern.of_rows) throw invalid("64-bit elements need the axis row");
  if (pattern.of_rows || dst.rows > op.tile(kDst).rows || dst.cols > op.tile(kDst).cols) return;
  plan.uses[kDst].seen_as = op.tile(kDst).recast(
      op.dtype(kDst), dst.rows, is_wide && dst.rows > 1 ? op.tile(kDst).cols / pattern.step : dst.cols);
}

void gather_pattern(const Call& call) {
  copy(call.views[kDst], Pattern(call.attributes).of(call.views[kSrc], call.views[kDst]));
}

void plan_scatter_pattern(const Instruction& op, Plan& plan) {
  const Pattern pattern(op.attributes);
  const Tile& dst = op.tile(kDst);
  const Rect& src = plan.uses[kSrc].rect;
  const Rect reach{src.rows * (pattern.of_rows ? pattern.step : 1), src.cols * (pattern.of_rows ? 1 : pattern.step)};
  plan.uses[kDst].rect = pattern.step == 1 ? src : Rect{std::max(dst.rows, reach.rows), std::max(dst.cols, reach.cols)};
  if (op.on_a3() && !pattern.of_rows && pattern.step > 1) plan.pipe = Pipe::S;
}

void scatter_pattern(const Call& call) {
  const View& dst = call.views[kDst];
  const TempMatrix src(call.views[kSrc]);
  fill(dst, {dst.dtype()});
  copy(Pattern(call.attributes).of(dst, *src).slice({src->rows(), src->cols()}), *src);
}

OpDef by_pattern(OpDef op) {
  op.operands = {out("dst"), in("src")};
  op.attributes = {required({"maskPattern", {"P0101", "P1010", "P0001", "P0010", "P0100", "P1000", "P1111"}}),
                   required({"axis", {"row", "col"}})};
  op.routes.insert(op.routes.begin(), kOnVector);
  op.library_dtypes = kInt64OnA5;
  op.rules.insert(op.rules.begin(), row_major);
  return op;
}

// ---- By comparison

constexpr std::size_t kCounts = 1;
constexpr std::size_t kCompared = 2;
constexpr std::size_t kThreshold = 3;
/// The hidden operand in which the plan passes how far the positions advance from one row to the next.
constexpr std::size_t kRowStep = kMaxOperands - 1;

/// Returns an element and its row's threshold, as the library compares them. A tile of thresholds holds integers, which
/// the library takes as signed only to compare them with floats.
std::pair<double, double> compared(const Call& call, Scalar value, int64_t row) {
  if (!call.touches(kThreshold)) return {value.real(), call.scalar(kThreshold).as(value.dtype).real()};
  const Scalar k = call.views[kThreshold].bits().get(0, row);
  const auto rounded = [](double number) { return Scalar::from_real(DType::I32, number).as(DType::U32).real(); };
  if (value.dtype == DType::F32 && call.arch == Arch::A5) return {rounded(value.real()), k.real()};
  if (!is_float(value.dtype)) return {static_cast<double>(value.bits), k.real()};
  const Scalar whole = k.as(value.dtype == DType::F32 ? DType::I32 : DType::I16);
  return {value.real(), (call.arch == Arch::A3 ? whole.as(value.dtype) : whole).real()};
}

void gather_positions(const Call& call) {
  const View& dst = call.views[kDst];
  const TempMatrix src(call.views[kCompared]);
  for (int64_t row = 0; row < src->rows(); ++row) {
    int64_t count = 0;
    for (int64_t col = 0; col < src->cols(); ++col) {
      const auto [value, threshold] = compared(call, src->get(row, col), row);
      if (call.attributes[0] == 0 ? value != threshold : !(value > threshold)) continue;
      if (count == dst.cols()) throw out_of_bounds("row {} has more matches than dst's {} columns", row, dst.cols());
      dst.set(row, count++,
              Scalar::from_integer(dst.dtype(), call.attributes[1] + row * call.scalar(kRowStep).integer() + col));
    }
    call.views[kCounts].set(
        0, row, Scalar::from_integer(dst.dtype(), call.arch == Arch::A3 ? count : count * size_of(dst.dtype())));
  }
}

void positions_fit(const Instruction& op) {
  row_major(op);
  require_dtype(op, kDst, kInt32);
  require_same_dtype(op, kCounts, kDst);
  if (!is_library_only(*op.op)) {
    require_same_dtype(op, kThreshold, kCompared);
  } else if (op.on_a3()) {
    require_same_size(op, kThreshold, kCompared);
  } else if (op.dtype(kCompared) == DType::U16 && op.attributes[0] != 0) {
    throw invalid("the library compares u16 for equality, whatever the CmpMode");
  }
  if (is_library_only(*op.op)) require_dtype(op, kThreshold, kInt16 | kInt32);
  if (op.on_a3() && !is_float(op.dtype(kCompared)) && op.attributes[0] != 0)
    throw invalid("on a3, an integer src needs cmpMode = eq");
}

void plan_positions(const Instruction& op, Plan& plan) {
  const Rect& src = plan.uses[kCompared].rect;
  plan.uses[kDst].rect = {src.rows, std::min(src.cols, op.tile(kDst).cols)};
  plan.uses[kCounts].seen_as = op.tile(kCounts).flat(op.dtype(kCounts));
  plan.uses[kCounts].rect = {1, src.rows};
  if (is_library_only(*op.op)) {
    plan.uses[kThreshold].seen_as = op.tile(kThreshold).flat(op.dtype(kThreshold));
    plan.uses[kThreshold].rect = {1, src.rows};
  }
  // A5 compares a register of positions at a time, or two for 8-bit elements.
  const int64_t lanes = kRepeatBytes / (size_of(op.dtype(kCompared)) == 1 ? 2 : 4);
  const int64_t step = op.on_a3() ? op.tile(kCompared).cols : round_up(src.cols, lanes);
  plan.uses[kRowStep].seen_as = Scalar::from_integer(DType::I64, step);
}

}  // namespace

std::vector<OpDef> rows() {
  constexpr DTypesByArch kGatherTypes{kA3Arithmetic, kUpTo32Bits | kFp8 | DTypes{DType::HiF8}};
  const OperandDef indices = in("indices").own_type();
  // clang-format off
  const OpDef by_comparison{
      .name = "tgather", .summary = "the positions in each row of src that equal or exceed k, and their count",
      .operands = {out("dst"), out("cdst"), in("src"), scalar("k"), scratch("tmp", kOnA3)},
      .attributes = {{"cmpMode", {"eq", "gt"}}, {.name = "offset", .most = INT32_MAX}},
      .routes = {kOnVector, {Space::Vec, Space::Vec, Pipe::S, kOnA3}}, .dtypes = {kHalfAndFloat | kInt32, kA3Arithmetic}, .rules = {positions_fit}, .plan = plan_positions,
      .compute = gather_positions, .cost = CostClass::VectorCompact,
      .steps = chain<CostClass::VectorUnary, CostClass::VectorCompact>, .traits = {Trait::ReadsIndices},
      .note = "Positions start at offset. From row to row they advance by src's columns on A3, and on A5 by "
              "its valid columns, rounded up to 64. A5's cdst counts bytes."};
  OpDef by_row_thresholds = library_only(by_comparison);
  by_row_thresholds.summary = "the positions in each row of src that equal or exceed its own k, and their count";
  by_row_thresholds.operands[kCounts] = out("cdst").own_type();
  by_row_thresholds.operands[kThreshold] = in("k").own_type();
  by_row_thresholds.dtypes[1] = kHalfAndFloat | kIntegers;
  by_row_thresholds.note = "k holds an integer for each row, side by side. Integers compare as unsigned, and A5 first "
                           "rounds an f32 to one.";
  return all_exact({
      {.name = "tgather", .summary = "the elements of src at the given indices",
       .operands = {out("dst"), in("src"), indices, scratch("tmp", kOnA3)}, .routes = {kOnVector},
       .dtypes = kGatherTypes, .library_dtypes = {kFloats, kInt64}, .rules = {same_dtype, indices_fit}, .plan = plan_gather,
       .compute = gather, .cost = CostClass::VectorGather,
       .steps = chain_on_a3<CostClass::VectorUnary, CostClass::VectorGather>, .traits = {Trait::ReadsIndices},
       .domain = {Needs::GatherIndex, {kIndices}},
       .note = "An index counts elements from the start of src. One that leaves src is out of bounds."},
      by_pattern({.name = "tgather", .summary = "every second or fourth element of each row, or every such row",
                  .dtypes = {kA3Arithmetic | kFloats, kGatherTypes[1]},
                  .rules = {pattern_fits<kDst, kSrc>, rows_have_no_gaps}, .plan = plan_gather_pattern,
                  .compute = gather_pattern, .steps = chain<CostClass::VectorCompact>,
                  .note = "With the axis row, the library packs the results back to back, whatever dst's columns."}),
      by_comparison,
      by_row_thresholds,
      {.name = "tgatherb", .summary = "the 32-byte blocks of src at the given byte offsets",
       .operands = {out("dst"), in("src"), in("offsets").own_type()}, .routes = {kOnVector},
       .dtypes = on_both(kUpTo32Bits), .rules = {offsets_fit}, .plan = plan_gather_blocks, .compute = gather_blocks,
       .steps = chain<CostClass::VectorBlockGather>, .traits = {Trait::ReadsIndices}, .domain = {Needs::BlockOffset, {kIndices}}},

      {.name = "tscatter", .summary = "clears dst, and puts src's elements at the given indices",
       .operands = {out("dst"), in("src"), indices}, .routes = {kOnVector, {Space::Vec, Space::Vec, Pipe::S, kOnA3}},
       .dtypes = on_both(kUpTo32Bits), .library_dtypes = kInt64OnA5,
       .rules = {same_dtype, row_major, scatter_indices_fit}, .plan = plan_scatter, .compute = scatter,
       .cost = CostClass::VectorGather, .traits = {Trait::ReadsIndices},
       .domain = {Needs::ScatterIndex, {kIndices}},
       .note = "An index counts elements from the start of dst. Of equal indices, the last wins."},
      by_pattern({.name = "tscatter", .summary = "clears dst, and spreads src to every second or fourth place",
                  .routes = {{Space::Vec, Space::Vec, Pipe::S, kOnA3}},
                  .dtypes = on_both(kUpTo32Bits), .rules = {pattern_fits<kSrc, kDst>}, .plan = plan_scatter_pattern,
                  .compute = scatter_pattern}),
  });
  // clang-format on
}

}  // namespace ptosim::isa::gather_ops
