// Binary ops between a full tile and one value for each row, or for each column.
#include "isa/fault.hpp"
#include "isa/ops/families.hpp"
#include "isa/ops/lanes.hpp"
#include "isa/rules.hpp"

namespace ptosim::isa {
namespace {

constexpr std::size_t kTmp = 3;
// Where A3's library spreads the row values when the op has no tmp, and how many rows it does at a time.
constexpr int64_t kLibraryScratchAddress = 184 * 1024;
constexpr int64_t kLibraryScratchRows = 256;

/// Repeats a source until it has the destination's shape. One of full size stays as it is.
template <typename Lane>
Lanes<Lane> spread(const View& source, const View& dst) {
  const Lanes<Lane> values = read<Lane>(source);
  return values.replicate(dst.rows() / source.rows(), ceil_div(dst.cols(), source.cols())).leftCols(dst.cols());
}

template <typename Function>
void broadcast(const Call& call) {
  const View& dst = call.views[kDst];
  with_lane_type(dst.dtype(), [&]<typename Lane>(Lane) {
    write(dst, Lanes<Lane>(Function::apply(spread<Lane>(call.views[1], dst), spread<Lane>(call.views[2], dst))));
  });
}

bool may_be_full(const Tile& source, const Tile& dst) {
  return source.plain(Order::RowMajor) && !known_to_differ(source.valid_rows, dst.valid_rows) &&
         !known_to_differ(source.valid_cols, dst.valid_cols);
}

/// The values of a row are one element of a column-major tile, or one 32-byte block of a row-major one.
int64_t values_per_row(const Tile& source) {
  return source.order == Order::ColMajor ? 1 : kBlockBytes / size_of(source.dtype);
}

bool may_hold_row_values(const Tile& source, const Tile& dst) {
  return source.boxing == Boxing::None && !known_to_differ(source.valid_rows, dst.valid_rows) &&
         !known_to_differ(source.valid_cols, values_per_row(source));
}

/// Either source may be the one that is repeated; the order of the arithmetic stays src0, src1.
std::size_t source_of_row_values(const Instruction& instruction) {
  const Tile& dst = instruction.tile(kDst);
  if (!dst.plain(Order::RowMajor)) throw invalid("dst must have blayout=row_major and slayout=none_box");
  if (may_be_full(instruction.tile(1), dst) && may_hold_row_values(instruction.tile(2), dst)) return 2;
  if (may_be_full(instruction.tile(2), dst) && may_hold_row_values(instruction.tile(1), dst)) return 1;
  throw invalid(
      "one source must be row-major with dst's valid shape, and the other must have dst's valid rows and "
      "either one col_major column or {} row_major columns",
      kBlockBytes / size_of(dst.dtype));
}

void one_value_per_row(const Instruction& instruction) { source_of_row_values(instruction); }

void plan_rows(const Instruction& instruction, Plan& plan) {
  const Rect& dst = plan.uses[kDst].rect;
  if (dst.empty()) return;
  const Tile& values = instruction.tile(source_of_row_values(instruction));
  if (instruction.arch == Arch::A3 && !instruction.has(kTmp) && values.order == Order::ColMajor) {
    const Rect blocks{std::min(dst.rows, kLibraryScratchRows), kBlockBytes};
    const Tile scratch{.dtype = DType::U8, .rows = blocks.rows, .cols = blocks.cols, .address = kLibraryScratchAddress};
    plan.uses[kTmp] = {.role = Role::Hidden, .rect = blocks, .implied = scratch};
  }
}

std::size_t source_of_column_values(const Instruction& instruction) {
  const Tile& dst = instruction.tile(kDst);
  for (const std::size_t values : {2, 1}) {
    const int64_t cols = instruction.tile(values).valid_cols;
    if (may_be_full(instruction.tile(3 - values), dst) && (cols == kDynamic || cols >= dst.valid_cols)) return values;
  }
  throw invalid("one source must have dst's valid shape, and the other a value for each of dst's valid columns");
}

void one_value_per_column(const Instruction& instruction) { source_of_column_values(instruction); }

void plan_columns(const Instruction& instruction, Plan& plan) {
  const Rect& dst = plan.uses[kDst].rect;
  if (!dst.empty()) plan.uses[source_of_column_values(instruction)].rect = {1, dst.cols};
}

OpDef by_rows(OpDef op) {
  // A3 spreads the row values through tmp, so tmp can race there. A5 accepts it and leaves it alone.
  op.operands = {out("dst"), in("src0"), in("src1"), scratch("tmp", {Arch::A3})};
  op.routes = {kOnVector};
  op.rules = {same_space, same_dtype, one_value_per_row};
  op.plan = plan_rows;
  return op;
}

OpDef by_columns(OpDef op) {
  op.operands = {out("dst"), in("src0"), in("src1")};
  op.routes = {kOnVector};
  op.rules = {same_space, same_dtype, row_major, one_value_per_column};
  op.plan = plan_columns;
  return op;
}

}  // namespace

std::vector<OpDef> broadcast_ops() {
  using enum CostClass;
  // clang-format off
  return {
      by_rows({.name = "trowexpandadd", .summary = "src0 + src1, with one of them repeated along each row",
               .dtypes = kArithmeticTypes, .compute = broadcast<Add>, .cost = VectorBinary}),
      by_rows({.name = "trowexpandsub", .summary = "src0 - src1, with one of them repeated along each row",
               .dtypes = kArithmeticTypes, .compute = broadcast<Subtract>, .cost = VectorBinary}),
      by_rows({.name = "trowexpandmul", .summary = "src0 * src1, with one of them repeated along each row",
               .dtypes = kArithmeticTypes, .compute = broadcast<Multiply>, .cost = VectorBinary}),
      by_rows({.name = "trowexpanddiv", .summary = "src0 / src1, with one of them repeated along each row",
               .attributes = {precision_attribute()},
               .dtypes = kFloatTypes, .compute = broadcast<Divide>, .cost = VectorDivide}),
      by_rows({.name = "trowexpandmax", .summary = "max(src0, src1), with one of them repeated along each row",
               .dtypes = kArithmeticTypes, .compute = broadcast<Maximum>, .cost = VectorBinary}),
      by_rows({.name = "trowexpandmin", .summary = "min(src0, src1), with one of them repeated along each row",
               .dtypes = kArithmeticTypes, .compute = broadcast<Minimum>, .cost = VectorBinary}),

      by_columns({.name = "tcolexpandadd", .summary = "src0 + src1, with one of them repeated down each column",
                  .dtypes = kArithmeticTypes, .compute = broadcast<Add>, .cost = VectorBinary}),
      by_columns({.name = "tcolexpandsub", .summary = "src0 - src1, with one of them repeated down each column",
                  .dtypes = kArithmeticTypes, .compute = broadcast<Subtract>, .cost = VectorBinary}),
      by_columns({.name = "tcolexpandmul", .summary = "src0 * src1, with one of them repeated down each column",
                  .dtypes = kArithmeticTypes, .compute = broadcast<Multiply>, .cost = VectorBinary}),
  };
  // clang-format on
}

}  // namespace ptosim::isa
