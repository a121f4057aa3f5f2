// Comparisons into packed masks, and selection by them. Bit j % 8 of byte j / 8 in a mask's row is for column j.
#include "isa/ops/families.hpp"
#include "isa/ops/lanes.hpp"

namespace ptosim::isa {
namespace {

enum class Comparison : uint8_t { Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual };

template <typename Lane>
bool holds(Comparison comparison, Lane a, Lane b) {
  const std::array outcomes{a == b, a != b, (a < b), a <= b, (a > b), a >= b};
  return outcomes[index_of(comparison)];
}

/// A mask's rows as bytes, whatever type the tile has.
Tile as_bytes(const Tile& mask) {
  Tile bytes = mask.recast(DType::U8, mask.rows, mask.cols * size_of(mask.dtype));
  bytes.parent_rows = mask.parent_rows;
  bytes.parent_cols = static_cast<int32_t>(mask.parent_cols * size_of(mask.dtype));
  return bytes;
}

void compare(const Call& call) {
  const View& dst = call.views[kDst];
  const View& src = call.views[1];
  auto comparison = static_cast<Comparison>(call.attributes[0]);
  if (call.arch == Arch::A3 && src.dtype() == DType::I32 && comparison != Comparison::NotEqual)
    comparison = Comparison::Equal;
  // A3 compares whatever follows the valid columns. A5 clears those bits, which is known only for the last byte.
  Lanes<int64_t> mask = Lanes<int64_t>::Constant(dst.rows(), dst.cols(), std::to_integer<int>(kGarbage));
  if (call.arch == Arch::A5) mask.leftCols(ceil_div(src.cols(), 8)) = 0;
  with_lane_type(src.dtype(), [&]<typename Lane>(Lane) {
    const Lanes<Lane> a = read<Lane>(src);
    const auto lane = static_cast<Lane>(call.scalar(2).as(src.dtype()).real());
    const Lanes<Lane> b = call.touches(2) ? read<Lane>(call.views[2]) : Lanes<Lane>::Constant(a.rows(), a.cols(), lane);
    for (int64_t row = 0; row < a.rows(); ++row) {
      for (int64_t col = 0; col < a.cols(); ++col) {
        int64_t& byte = mask(row, col / 8);
        const int64_t bit = int64_t{1} << (col % 8);
        byte = holds(comparison, a(row, col), b(row, col)) ? byte | bit : byte & ~bit;
      }
    }
  });
  write(dst, mask);
}

/// The hardware writes the bits of whole repeats.
void plan_compare(const Instruction& op, Plan& plan) {
  const Rect src = plan.uses[1].rect;
  const Tile mask = as_bytes(op.tile(kDst));
  const int64_t written = round_up(src.cols, kRepeatBytes / size_of(op.dtype(1))) / 8;
  plan.uses[kDst].seen_as = mask;
  plan.uses[kDst].rect = {src.rows, std::max(std::min(written, mask.cols), ceil_div(src.cols, 8))};
  plan.uses[2].rect = src;
}

void comparable(const Instruction& op) {
  require_dtype(op, kDst, kIntegers);
  require_layout(op, 1, {Layout::Nd});
  require_equal(op.valid_rows(1), op.valid_rows(kDst));
  if (!std::holds_alternative<Tile>(op.operands[2])) return;
  require_same_dtype(op, 2, 1);
  require_same_valid_shape(op, 2, 1);
}

constexpr std::size_t kMask = 1;
constexpr std::size_t kChosen = 2;

/// It moves bits, so a NaN keeps its payload.
template <std::size_t Other>
void select(const Call& call) {
  const View dst = call.views[kDst].bits();
  const Lanes<int64_t> mask = read<int64_t>(call.views[kMask]);
  const auto scalar_bits = static_cast<int64_t>(call.scalar(Other).as(call.views[kDst].dtype()).bits);
  const Lanes<int64_t> chosen = read<int64_t>(call.views[kChosen].bits());
  Lanes<int64_t> result = call.touches(Other) ? read<int64_t>(call.views[Other].bits())
                                              : Lanes<int64_t>::Constant(dst.rows(), dst.cols(), scalar_bits);
  for (int64_t row = 0; row < dst.rows(); ++row) {
    for (int64_t col = 0; col < dst.cols(); ++col) {
      if (((mask(row, col / 8) >> (col % 8)) & 1) != 0) result(row, col) = chosen(row, col);
    }
  }
  write(dst, result);
}

void plan_select(const Instruction& op, Plan& plan) {
  over_dst_region(op, plan);
  plan.uses[kMask].seen_as = as_bytes(op.tile(kMask));
  plan.uses[kMask].rect.cols = ceil_div(plan.uses[kDst].rect.cols, 8);
}

/// A3 passes the address of each row of the mask through tmp.
void tmp_holds_address(const Instruction& op) {
  constexpr std::size_t kTmp = 4;
  if (!uses_tmp(op, kTmp)) return;
  require_dtype(op, kTmp, kInt32 | DTypes{DType::F32});
  require_at_least(op.bytes(kTmp), size_of(op.dtype(kDst)) == 2 ? 16 : 8);
}

/// A3 spreads the scalar over one row in tmp.
void tmp_holds_row(const Instruction& op) {
  constexpr std::size_t kTmp = 3;
  if (!uses_tmp(op, kTmp)) return;
  require_same_dtype(op, kTmp, kDst);
  require_at_least(op.bytes(kTmp), op.tile(kChosen).cols * size_of(op.dtype(kDst)));
}

OpDef comparison(OperandDef second, OpDef op) {
  op.operands = {out("dst").own_type(), in(second.role == Role::Read ? "src0" : "src"), second};
  op.attributes = {{"cmpMode", {"eq", "ne", "lt", "le", "gt", "ge"}}};
  op.routes = {kOnVector};
  op.rules = {comparable};
  op.plan = plan_compare;
  op.compute = compare;
  op.cost = CostClass::VectorBinary;
  op.note =
      "Each row of dst gets one bit a column, the first in the lowest bit, and then garbage to the end of the repeat. "
      "For i32, A3's library tests equality whatever cmpMode says, unless it is ne.";
  return op;
}

}  // namespace

std::vector<OpDef> compare_ops() {
  const OperandDef mask = in("mask").own_type();
  // clang-format off
  return {
      comparison(in("src1"), {.name = "tcmp", .summary = "a packed mask of src0 against src1",
                              .dtypes = {kHalfAndFloat | kInt32, kUpTo32Bits}}),
      comparison(scalar("scalar"), {.name = "tcmps", .summary = "a packed mask of src against scalar",
                                    .dtypes = kArithmeticTypes}),
      {.name = "tsel", .summary = "src0 where the packed mask has a one, else src1",
       .operands = {out("dst"), mask, in("src0"), in("src1"), scratch("tmp", kOnA3)}, .routes = {kOnVector},
       .dtypes = {kA3Arithmetic | kFloats, kUpTo32Bits}, .rules = {same_dtype, row_major, tmp_holds_address},
       .plan = plan_select, .compute = select<3>, .cost = CostClass::VectorBinary},
      {.name = "tsels", .summary = "src where the packed mask has a one, else scalar",
       .operands = {out("dst"), mask, in("src"), scratch("tmp", kOnA3), scalar("scalar")}, .routes = {kOnVector},
       .dtypes = {kA3Arithmetic, kA3Arithmetic | kInt8}, .rules = {same_dtype, row_major, same_valid_shape, tmp_holds_row},
       .plan = plan_select, .compute = select<4>, .cost = CostClass::VectorBinary},
  };
  // clang-format on
}

}  // namespace ptosim::isa
