// Ops that fold each row of a tile into one value.
#include "isa/fault.hpp"
#include "isa/ops/families.hpp"
#include "isa/ops/lanes.hpp"
#include "isa/rules.hpp"

namespace ptosim::isa {
namespace {

/// Folds the right half of the columns onto the left until one is left. Unlike Eigen's reductions, this order is
/// the same on every host, and like the hardware's it is a tree.
template <typename Function>
void reduce_rows(const Call& call) {
  with_lane_type(call.views[kDst].dtype(), [&]<typename Lane>(Lane) {
    Lanes<Lane> values = read<Lane>(call.views[1]);
    for (int64_t width = values.cols(); width > 1; width -= width / 2) {
      const int64_t half = width / 2;
      values.leftCols(half) = Function::apply(values.leftCols(half), values.middleCols(width - half, half));
    }
    write(call.views[kDst], Lanes<Lane>(values.leftCols(1)));
  });
}

void one_result_per_row(const Instruction& instruction) {
  const Tile& dst = instruction.tile(kDst);
  const Tile& src = instruction.tile(1);
  if (!src.plain(Order::RowMajor)) throw invalid("src must have blayout=row_major and slayout=none_box");
  if (dst.boxing != Boxing::None || (dst.order == Order::ColMajor && dst.cols != 1)) {
    throw invalid("dst must be row_major, or col_major with one column, and have slayout=none_box");
  }
  if (known_to_differ(src.valid_rows, dst.valid_rows)) {
    throw invalid("src has {} valid rows, but dst has {}", src.valid_rows, dst.valid_rows);
  }
}

/// The source alone decides how many rows there are.
void plan_row_reduction(const Instruction& /*instruction*/, Plan& plan) {
  const Rect& src = plan.uses[1].rect;
  plan.uses[kDst].rect = {src.rows, src.empty() ? 0 : 1};
}

OpDef row_reduction(OpDef op) {
  op.operands = {out("dst"), in("src"), scratch("tmp", {Arch::A3})};
  op.routes = {kOnVector};
  op.rules = {same_space, same_dtype, one_result_per_row};
  op.plan = plan_row_reduction;
  op.cost = CostClass::VectorReduce;
  return op;
}

}  // namespace

std::vector<OpDef> reduce_ops() {
  constexpr std::array kExtremumTypes{kA3Arithmetic, kA3Arithmetic | DTypes{DType::I8, DType::U8}};
  // clang-format off
  return {
      row_reduction({.name = "trowsum", .summary = "the sum of each row", .dtypes = {kA3Arithmetic, kA3Arithmetic},
                     .compute = reduce_rows<Add>}),
      row_reduction({.name = "trowmax", .summary = "the greatest of each row", .dtypes = kExtremumTypes,
                     .compute = reduce_rows<Maximum>}),
      row_reduction({.name = "trowmin", .summary = "the least of each row", .dtypes = kExtremumTypes,
                     .compute = reduce_rows<Minimum>}),
  };
  // clang-format on
}

}  // namespace ptosim::isa
