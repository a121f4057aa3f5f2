// The cube unit's matrix products.
#include "isa/fault.hpp"
#include "isa/ops/families.hpp"
#include "isa/ops/lanes.hpp"
#include "isa/rules.hpp"

namespace ptosim::isa {
namespace {

// A block of sums that fits the registers of every host. Its size does not affect the result.
constexpr int kBlockRows = 4;
constexpr int kBlockCols = 8;
constexpr int64_t kMaxSide = 4095;

/// Adds left * right to a block of sums. Each sum takes its products in ascending k, rounding after every multiply
/// and every add, so the bytes depend neither on the host nor on how a kernel splits K.
template <int Rows, int Cols, typename Lane>
void accumulate_block(Lanes<Lane>& sums, const Lanes<Lane>& left, const Lanes<Lane>& right, int64_t row, int64_t col) {
  std::array<Eigen::Array<Lane, 1, Cols>, Rows> block;
  for (int i = 0; i < Rows; ++i) block[i] = sums.template block<1, Cols>(row + i, col);
  for (int64_t k = 0; k < left.cols(); ++k) {
    const Eigen::Array<Lane, 1, Cols> factors = right.template block<1, Cols>(k, col);
    for (int i = 0; i < Rows; ++i) block[i] += left(row + i, k) * factors;
  }
  for (int i = 0; i < Rows; ++i) sums.template block<1, Cols>(row + i, col) = block[i];
}

template <int Cols, typename Lane>
void accumulate_columns(Lanes<Lane>& sums, const Lanes<Lane>& left, const Lanes<Lane>& right, int64_t col) {
  int64_t row = 0;
  for (; row + kBlockRows <= sums.rows(); row += kBlockRows) {
    accumulate_block<kBlockRows, Cols>(sums, left, right, row, col);
  }
  for (; row < sums.rows(); ++row) accumulate_block<1, Cols>(sums, left, right, row, col);
}

/// Left is the position of the left operand; the right one follows it.
template <std::size_t Left, bool AddsToDst>
void multiply(const Call& call) {
  const View& dst = call.views[kDst];
  with_lane_type(dst.dtype(), [&]<typename Lane>(Lane) {
    const Lanes<Lane> left = read<Lane>(call.views[Left]);
    const Lanes<Lane> right = read<Lane>(call.views[Left + 1]);
    Lanes<Lane> sums = AddsToDst ? read<Lane>(dst) : Lanes<Lane>::Zero(dst.rows(), dst.cols());
    int64_t col = 0;
    for (; col + kBlockCols <= sums.cols(); col += kBlockCols) accumulate_columns<kBlockCols>(sums, left, right, col);
    for (; col < sums.cols(); ++col) accumulate_columns<1>(sums, left, right, col);
    write(dst, std::move(sums));
  });
}

template <std::size_t Left>
void factors_fit(const Instruction& instruction) {
  const Tile& dst = instruction.tile(kDst);
  const Tile& left = instruction.tile(Left);
  const Tile& right = instruction.tile(Left + 1);
  if (right.space != Space::Right) throw invalid("rhs must be in right, found {}", name_of(right.space));
  if (right.dtype != left.dtype) throw invalid("lhs is {}, but rhs is {}", name_of(left.dtype), name_of(right.dtype));
  const DType sum = is_float(left.dtype) ? DType::F32 : DType::I32;
  if (dst.dtype != sum) {
    throw invalid("a product of {} needs an {} dst, found {}", name_of(left.dtype), name_of(sum), name_of(dst.dtype));
  }
  if (left.rows != dst.rows || left.cols != right.rows || right.cols != dst.cols) {
    throw invalid("a {}x{} lhs and a {}x{} rhs do not give a {}x{} dst", left.rows, left.cols, right.rows, right.cols,
                  dst.rows, dst.cols);
  }
}

void sums_fit(const Instruction& instruction) {
  const Tile& dst = instruction.tile(kDst);
  const Tile& sums = instruction.tile(1);
  if (sums.space != Space::Acc || sums.dtype != dst.dtype || sums.rows != dst.rows || sums.cols != dst.cols) {
    throw invalid("acc_in must be an acc tile of dst's shape and element type");
  }
}

/// M and K are lhs's valid shape and N is rhs's valid columns. The other valid extents play no part.
template <std::size_t Left>
void plan_product(const Instruction& /*instruction*/, Plan& plan) {
  const int64_t m = plan.uses[Left].rect.rows;
  const int64_t k = plan.uses[Left].rect.cols;
  const int64_t n = plan.uses[Left + 1].rect.cols;
  if (std::max({m, k, n}) > kMaxSide) throw invalid("M, K and N are at most {}, found {}, {}, {}", kMaxSide, m, k, n);
  plan.uses[Left + 1].rect = {k, n};
  plan.uses[kDst].rect = {k == 0 ? 0 : m, n};
}

OpDef product(OpDef op) {
  constexpr DTypes kFactorTypes{DType::I8, DType::F16, DType::BF16, DType::F32};
  op.attributes = {{"accPhase", {"unspecified"}}};
  op.routes = {{Space::Left, Space::Acc, Pipe::M}};
  op.dtypes = {kFactorTypes, kFactorTypes};
  op.cost = CostClass::Matmul;
  return op;
}

}  // namespace

std::vector<OpDef> matmul_ops() {
  // clang-format off
  return {
      product({.name = "tmatmul", .summary = "lhs x rhs", .operands = {out("dst"), in("lhs"), in("rhs")},
               .rules = {factors_fit<1>}, .plan = plan_product<1>, .compute = multiply<1, false>}),
      // The manual adds to acc_in, but the library never passes it on: the cube unit adds to dst, in place.
      product({.name = "tmatmul.acc", .summary = "dst + lhs x rhs",
               .operands = {inout("dst"), untouched("acc_in"), in("lhs"), in("rhs")},
               .rules = {factors_fit<2>, sums_fit}, .plan = plan_product<2>, .compute = multiply<2, true>}),
  };
  // clang-format on
}

}  // namespace ptosim::isa
