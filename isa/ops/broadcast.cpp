// Ops that repeat one value along each row or down each column, most of them to combine it with a full tile.
#include "isa/ops/families.hpp"
#include "isa/ops/lanes.hpp"

namespace ptosim::isa::broadcast_ops {
namespace {

constexpr std::size_t kTmp = 3;
/// How many rows A3 spreads to blocks at a time, if there are more than 255.
constexpr int64_t kRowsOfAPass = 240;

/// Repeats a source until it has the destination's shape. One of full size stays as it is.
Lanes<int64_t> spread(const View& source, const View& dst) {
  const Lanes<int64_t> values = read<int64_t>(source);
  Lanes<int64_t> result(dst.rows(), dst.cols());
  for (int64_t row = 0; row < dst.rows(); ++row) {
    for (int64_t col = 0, from = 0; col < dst.cols(); ++col, from = from + 1 < source.cols() ? from + 1 : 0)
      result(row, col) = values(source.rows() == 1 ? 0 : row, from);
  }
  return result;
}

template <typename Function>
void broadcast(const Call& call) {
  const View& dst = call.views[kDst];
  if (has_simd_loops(dst.dtype())) return combine_floats(call, Function::kLoop);
  write(dst, zip(spread(call.views[1], dst), spread(call.views[2], dst), Function{}));
}

void exp_of_difference(const Call& call) {
  combine_floats(call, simd::Binary::Subtract);
  apply_to_floats(call.views[kDst], simd::Unary::Exponential, call.views[kDst]);
}

bool may_be_full(const Tile& source, const Tile& dst) {
  return source.plain(Order::RowMajor) && !known_to_differ(source.valid_rows, dst.valid_rows) &&
         !known_to_differ(source.valid_cols, dst.valid_cols);
}

/// Returns how many values a repeated source has for each row: one element if it is column-major, or one 32-byte block
/// if it is row-major.
int64_t values_per_row(const Tile& source) {
  return source.order == Order::ColMajor ? 1 : elements_per_block(source.dtype);
}

bool may_hold_row_values(const Tile& source, const Tile& dst) {
  return source.boxing == Boxing::None && (source.valid_rows == kDynamic || source.valid_rows >= dst.valid_rows) &&
         !known_to_differ(source.valid_cols, values_per_row(source));
}

/// Returns the position of the source that is repeated along the rows. It may be either source, and the order of the
/// arithmetic stays src0, src1.
std::size_t source_of_row_values(const Instruction& instruction) {
  const Tile& dst = instruction.tile(kDst);
  if (!dst.plain(Order::RowMajor)) throw invalid("dst must have blayout=row_major and slayout=none_box");
  if (may_be_full(instruction.tile(1), dst) && may_hold_row_values(instruction.tile(2), dst)) return 2;
  if (may_be_full(instruction.tile(2), dst) && may_hold_row_values(instruction.tile(1), dst)) return 1;
  throw invalid(
      "one source must be row-major with dst's valid shape, and the other must cover dst's valid rows with "
      "either one col_major column or {} row_major columns",
      elements_per_block(dst.dtype));
}

void one_value_per_row(const Instruction& op) {
  if (is_marked_empty(op.tile(kDst))) return;
  const std::size_t values = source_of_row_values(op);
  if (!checks_tmp(op, kTmp)) return;
  require_layout(op, values, {Layout::Dn});
  require_same_dtype(op, kTmp, kDst);
  require_at_least(op.bytes(kTmp), if_known(op.valid_rows(kDst), [](int64_t rows) {
                     return std::min(round_up(rows, 8), kRowsOfAPass) * kBlockBytes;
                   }));
}

void plan_rows(const Instruction& instruction, Plan& plan) {
  const Rect& dst = plan.uses[kDst].rect;
  if (dst.empty()) return;
  one_value_per_row(instruction);
  Rect& values = plan.uses[source_of_row_values(instruction)].rect;
  values = {dst.rows, std::min(values.cols, dst.cols)};
}

std::size_t source_of_column_values(const Instruction& instruction) {
  const Tile& dst = instruction.tile(kDst);
  for (const std::size_t values : {2, 1}) {
    const int64_t cols = instruction.tile(values).valid_cols;
    if (may_be_full(instruction.tile(3 - values), dst) && (cols == kDynamic || cols >= dst.valid_cols)) return values;
  }
  // The library reads both sources as far as dst needs, whatever their valid shapes.
  if (instruction.in_library()) return may_be_full(instruction.tile(1), dst) ? 2 : 1;
  throw invalid("one source must have dst's valid shape, and the other a value for each of dst's valid columns");
}

void one_value_per_column(const Instruction& instruction) { source_of_column_values(instruction); }

void plan_columns(const Instruction& instruction, Plan& plan) {
  const Rect& dst = plan.uses[kDst].rect;
  if (dst.empty()) return;
  const std::size_t values = source_of_column_values(instruction);
  plan.uses[values].rect = {1, dst.cols};
  plan.uses[3 - values].rect = dst;
}

OpDef by_rows(OpDef op) {
  op.operands = {out("dst"), in("src0"), in("src1"), scratch("tmp", kOnA3)};
  op.routes = {kOnVector};
  op.rules.insert(op.rules.begin(), {same_dtype, one_value_per_row});
  op.note =
      "The repeated source is one col_major column, or one 32-byte block of each row of a row_major tile. The library "
      "repeats that whole block, where the IR manual takes its first element. Other shapes are an error, also when "
      "only the run shows them.";
  op.plan = plan_rows;
  op.steps = row_broadcast_steps;
  return with_trait(Trait::Elementwise, std::move(op));
}

OpDef by_columns(OpDef op) {
  op.operands = {out("dst"), in("src0"), in("src1")};
  op.routes = {kOnVector};
  op.rules = {same_dtype, row_major, one_value_per_column};
  op.plan = plan_columns;
  op.steps = column_broadcast_steps;
  return with_trait(Trait::Elementwise, std::move(op));
}

// ---- Without a second source

void repeat_source(const Call& call) {
  const TempMatrix values(call.views[1]);
  View repeated = *values;
  if (values->rows() == 1) repeated.region.row_axis = Axis();
  if (values->cols() == 1) repeated.region.col_axis = Axis();
  repeated.region.rect = {call.views[kDst].rows(), call.views[kDst].cols()};
  copy(call.views[kDst], repeated);
}

void first_column_expands(const Instruction& op) {
  require_layout(op, kDst, {Layout::Nd});
  require_layout(op, 1, {Layout::Nd, Layout::Dn});
  if (is_marked_empty(op.tile(kDst))) return;
  require_equal(op.valid_rows(1), op.valid_rows(kDst));
  for (const Extent& extent : {op.valid_rows(1), op.valid_cols(1), op.valid_cols(kDst)}) require_at_least(extent, 1);
}

/// Whether src is a single row that stands for a column of values. A3 spreads each element of a whole vector to a block
/// in one instruction, so it accepts a row as well as a column.
bool spreads_a_row(const Instruction& op) {
  const Tile& src = op.tile(1);
  const Tile& dst = op.tile(kDst);
  return op.in_library() && op.on_a3() && src.layout() == Layout::Nd && src.rows == 1 && src.cols == dst.rows &&
         src.valid_cols == src.cols && dst.cols * size_of(dst.dtype) == kBlockBytes && size_of(dst.dtype) > 1;
}

void plan_first_column(const Instruction& op, Plan& plan) {
  if (spreads_a_row(op)) plan.uses[1].seen_as = op.tile(1).recast(op.dtype(1), op.tile(1).cols, 1);
  plan.uses[1].rect = {plan.uses[kDst].rect.rows, 1};
}

void first_row_expands(const Instruction& op) { require_equal(op.valid_cols(1), op.valid_cols(kDst)); }

void tmp_for_precise_division(const Instruction& op) { require_tmp_if_precise(op, kTmp); }

}  // namespace

std::vector<OpDef> rows() {
  using enum CostClass;
  constexpr DTypesByArch kDivisionTypes{kHalfAndFloat, kA3Arithmetic | kInt8};
  constexpr DTypesByArch kBrainFloatOnA5{{{}, {DType::BF16}}};
  // clang-format off
  return {
      {.name = "trowexpand", .summary = "repeats src's first column along each row",
       .operands = {out("dst"), in("src")}, .routes = {kOnVector}, .dtypes = on_both(kUpTo32Bits),
       .library_dtypes = kInt64OnA5, .rules = {same_dtype, first_column_expands}, .plan = plan_first_column,
       .compute = repeat_source, .steps = row_fill_steps},
      {.name = "tcolexpand", .summary = "repeats src's first row down each column", .operands = {out("dst"), in("src")},
       .routes = {kOnVector}, .dtypes = on_both(kUpTo32Bits), .library_dtypes = kInt64OnA5,
       .rules = {same_dtype, row_major, first_row_expands},
       .plan = [](const Instruction&, Plan& plan) { plan.uses[1].rect = {1, plan.uses[kDst].rect.cols}; },
       .compute = repeat_source, .steps = column_broadcast_steps},

      by_rows({.name = "trowexpandadd", .summary = "src0 + src1, with one of them repeated along each row",
               .dtypes = kArithmeticTypes, .compute = broadcast<Add>, .cost = VectorBinary}),
      by_rows({.name = "trowexpandsub", .summary = "src0 - src1, with one of them repeated along each row",
               .dtypes = kArithmeticTypes, .compute = broadcast<Subtract>, .cost = VectorBinary}),
      by_rows({.name = "trowexpandmul", .summary = "src0 * src1, with one of them repeated along each row",
               .dtypes = kArithmeticTypes, .compute = broadcast<Multiply>, .cost = VectorBinary}),
      by_rows({.name = "trowexpanddiv", .summary = "src0 / src1, with one of them repeated along each row",
               .attributes = {precision_attribute()}, .dtypes = kDivisionTypes, .library_dtypes = kBrainFloatOnA5,
               .rules = {tmp_for_precise_division}, .compute = broadcast<Divide>, .cost = VectorDivide,
               .domain = {Needs::Divisor, {2}}}),
      by_rows({.name = "trowexpandmax", .summary = "max(src0, src1), with one of them repeated along each row",
               .dtypes = kArithmeticTypes, .compute = broadcast<Maximum>, .cost = VectorBinary,
               .traits = {Trait::KeepsValues}}),
      by_rows({.name = "trowexpandmin", .summary = "min(src0, src1), with one of them repeated along each row",
               .dtypes = kArithmeticTypes, .compute = broadcast<Minimum>, .cost = VectorBinary,
               .traits = {Trait::KeepsValues}}),
      by_rows({.name = "trowexpandexpdif", .summary = "exp(src0 - src1), with one of them repeated along each row",
               .dtypes = kFloatTypes, .compute = exp_of_difference, .cost = VectorExp, .tolerance = kBoardTolerance,
               .traits = {Trait::RoundsTwice}, .domain = {Needs::Exponent, {1, 2}}}),

      by_columns({.name = "tcolexpandadd", .summary = "src0 + src1, with one of them repeated down each column",
                  .dtypes = kArithmeticTypes, .compute = broadcast<Add>, .cost = VectorBinary}),
      by_columns({.name = "tcolexpandsub", .summary = "src0 - src1, with one of them repeated down each column",
                  .dtypes = kArithmeticTypes, .compute = broadcast<Subtract>, .cost = VectorBinary}),
      by_columns({.name = "tcolexpandmul", .summary = "src0 * src1, with one of them repeated down each column",
                  .dtypes = kArithmeticTypes, .compute = broadcast<Multiply>, .cost = VectorBinary}),
      by_columns({.name = "tcolexpanddiv", .summary = "src0 / src1, with one of them repeated down each column",
                  .attributes = {precision_attribute()}, .dtypes = kDivisionTypes, .library_dtypes = kBrainFloatOnA5,
                  .compute = broadcast<Divide>, .cost = VectorDivide, .domain = {Needs::Divisor, {2}}}),
      by_columns({.name = "tcolexpandmax", .summary = "max(src0, src1), with one of them repeated down each column",
                  .dtypes = kArithmeticTypes, .compute = broadcast<Maximum>, .cost = VectorBinary,
                  .traits = {Trait::KeepsValues}}),
      by_columns({.name = "tcolexpandmin", .summary = "min(src0, src1), with one of them repeated down each column",
                  .dtypes = kArithmeticTypes, .compute = broadcast<Minimum>, .cost = VectorBinary,
                  .traits = {Trait::KeepsValues}}),
      by_columns({.name = "tcolexpandexpdif", .summary = "exp(src0 - src1), with one of them repeated down each column",
                  .dtypes = kFloatTypes, .compute = exp_of_difference, .cost = VectorExp,
                  .tolerance = kBoardTolerance, .traits = {Trait::RoundsTwice}, .domain = {Needs::Exponent, {1, 2}}}),
  };
  // clang-format on
}

}  // namespace ptosim::isa::broadcast_ops
