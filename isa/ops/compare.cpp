// Comparisons into packed masks, and selection by them. Bit j % 8 of byte j / 8 in a mask's row is for column j.
#include "isa/ops/families.hpp"
#include "isa/ops/lanes.hpp"

namespace ptosim::isa::compare_ops {
namespace {

enum class Comparison : uint8_t { Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual };

/// Calls `body` with the standard function object for the comparison.
template <typename Body>
void with_comparison(Comparison comparison, Body body) {
  switch (comparison) {
    case Comparison::Equal: return body(std::equal_to());
    case Comparison::NotEqual: return body(std::not_equal_to());
    case Comparison::Less: return body(std::less());
    case Comparison::LessOrEqual: return body(std::less_equal());
    case Comparison::Greater: return body(std::greater());
    case Comparison::GreaterOrEqual: return body(std::greater_equal());
  }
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
  // A3 has no comparison of 16-bit integers, and takes their bits as f16.
  const DType given = call.views[1].dtype();
  const View src = call.views[1].as(call.arch == Arch::A3 && kInt16.contains(given) ? DType::F16 : given);
  auto comparison = static_cast<Comparison>(call.attributes[0]);
  if (call.arch == Arch::A3 && src.dtype() == DType::I32 && comparison != Comparison::NotEqual)
    comparison = Comparison::Equal;
  // A3 compares whatever follows the valid columns. A5 clears those bits.
  Lanes<int64_t> mask =
      Lanes<int64_t>::Constant(dst.rows(), dst.cols(), call.arch == Arch::A3 ? std::to_integer<int>(call.garbage) : 0);
  with_ordered_lane_type(src.dtype(), [&]<typename Lane>(Lane) {
    const Lanes<Lane> a = read<Lane>(src);
    const Scalar first = call.touches(2) ? call.views[2].get(0, 0) : call.scalar(2).as(given);
    const bool is_full = call.views[2].rows() * call.views[2].cols() > 1;
    const Lanes<Lane> b = is_full ? read<Lane>(call.views[2])
                                  : Lanes<Lane>::Constant(a.rows(), a.cols(), lane_of<Lane>({src.dtype(), first.bits}));
    with_comparison(comparison, [&](auto holds) {
      for (int64_t row = 0; row < a.rows(); ++row) {
        for (int64_t first_col = 0; first_col < a.cols(); first_col += 8) {
          const int64_t count = std::min<int64_t>(a.cols() - first_col, 8);
          int64_t byte = mask(row, first_col / 8) >> count << count;
          for (int64_t bit = 0; bit < count; ++bit)
            byte |= int64_t{holds(a(row, first_col + bit), b(row, first_col + bit))} << bit;
          mask(row, first_col / 8) = byte;
        }
      }
    });
  });
  write(dst, mask);
}

/// Plans a comparison. The hardware writes the mask bits of whole repeats. A5 stores half a predicate register at a
/// time, or a whole one.
void plan_compare(const Instruction& op, Plan& plan) {
  const Rect src = plan.uses[1].rect;
  const Tile mask = as_bytes(op.tile(kDst));
  const int64_t size = size_of(op.dtype(1));
  const int64_t on_a5 = size == 2 || size == 4 ? kRepeatBytes / 2 : kRepeatBytes;
  // For ne, A3 tests equality and then inverts whole rows of the mask.
  const bool inverts = op.on_a3() && static_cast<Comparison>(op.attributes[0]) == Comparison::NotEqual;
  const int64_t written =
      inverts && !src.empty() ? mask.cols : round_up(src.cols, op.on_a3() ? kRepeatBytes / size : on_a5) / 8;
  plan.uses[kDst].seen_as = mask;
  plan.uses[kDst].rect = {src.rows, std::max(std::min(written, mask.cols), ceil_div(src.cols, 8))};
  plan.uses[2].rect = src;
}

/// Plans a comparison with the first element of src1. For 64-bit elements A5 uses the whole tile.
void plan_compare_with_element(const Instruction& op, Plan& plan) {
  plan_compare(op, plan);
  if (size_of(op.dtype(1)) < 8) plan.uses[2].rect = {1, 1};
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

/// Selects between two sources by the mask. It copies bits, so a NaN keeps its payload.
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
      // This avoids a branch, which a random mask would make unpredictable.
      result(row, col) ^= (result(row, col) ^ chosen(row, col)) & -((mask(row, col / 8) >> (col % 8)) & 1);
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
  if (!checks_tmp(op, kTmp)) return;
  require_dtype(op, kTmp, kInt32 | DTypes{DType::F32});
  require_at_least(op.bytes(kTmp), size_of(op.dtype(kDst)) == 2 ? 16 : 8);
}

/// Checks the tmp of tsels. ptoas requires a whole row, though A3 only passes the scalar through tmp.
void tmp_holds_row(const Instruction& op) {
  constexpr std::size_t kTmp = 3;
  if (!checks_tmp(op, kTmp)) return;
  require_same_dtype(op, kTmp, kDst);
  require_at_least(op.bytes(kTmp), op.tile(kChosen).cols * size_of(op.dtype(kDst)));
}

OpDef comparison(OperandDef second, OpDef op) {
  op.operands = {out("dst").own_type(), in(second.role == Role::Read ? "src0" : "src"), second};
  op.attributes = {{"cmpMode", {"eq", "ne", "lt", "le", "gt", "ge"}}};
  op.routes = {kOnVector};
  op.rules = {comparable};
  op.library_dtypes = {{{}, kInt64 | kUpTo32Bits}};
  if (op.plan == nullptr) op.plan = plan_compare;
  op.compute = compare;
  op.cost = second.role == Role::Read ? CostClass::VectorBinary : CostClass::VectorUnary;
  op.note =
      "Each row of dst gets one bit a column, the first in the lowest bit, and then to the end of the repeat garbage "
      "on A3 and zeros on A5. "
      "For i32, A3's library tests equality whatever cmpMode says, unless it is ne. It compares 16-bit integers as if "
      "their bits were f16.";
  return op;
}

}  // namespace

std::vector<OpDef> rows() {
  const OperandDef mask = in("mask").own_type();
  // clang-format off
  return all_exact({
      comparison(in("src1"), {.name = "tcmp", .summary = "a packed mask of src0 against src1",
                              .dtypes = {kHalfAndFloat | kInt32, kUpTo32Bits}}),
      comparison(scalar("scalar"), {.name = "tcmps", .summary = "a packed mask of src against scalar",
                                    .dtypes = kArithmeticTypes}),
      library_only(comparison(in("src1"), {.name = "tcmps",
                                           .summary = "a packed mask of src0 against src1's first element",
                                           .dtypes = kArithmeticTypes, .plan = plan_compare_with_element})),
      {.name = "tsel", .summary = "src0 where the packed mask has a one, else src1",
       .operands = {out("dst"), mask, in("src0"), in("src1"), scratch("tmp", kOnA3)}, .routes = {kOnVector},
       .dtypes = {kA3Arithmetic | kFloats, kUpTo32Bits}, .library_dtypes = kInt64OnA5,
       .rules = {same_dtype, row_major, tmp_holds_address}, .plan = plan_select, .compute = select<3>,
       .cost = CostClass::VectorSelect, .traits = {Trait::Elementwise}},
      {.name = "tsels", .summary = "src where the packed mask has a one, else scalar",
       .operands = {out("dst"), mask, in("src"), scratch("tmp", kOnA3), scalar("scalar")}, .routes = {kOnVector},
       .dtypes = {kA3Arithmetic, kA3Arithmetic | kInt8}, .library_dtypes = {kFloats, kInt64},
       .rules = {same_dtype, row_major, same_valid_shape, tmp_holds_row}, .plan = plan_select, .compute = select<4>,
       .cost = CostClass::VectorSelect, .traits = {Trait::Elementwise}},
  });
  // clang-format on
}

}  // namespace ptosim::isa::compare_ops
