// Element-wise logic and shifts.
#include "isa/ops/families.hpp"
#include "isa/ops/lanes.hpp"

namespace ptosim::isa {
namespace {

constexpr std::size_t kTmp = 3;

template <typename Function>
void on_bits(const Call& call) {
  combine_as<int64_t>(call, Function{});
}

// A count that is negative, or the width or more, shifts every bit out.
constexpr int64_t bounded(int64_t count) { return count < 0 ? 63 : std::min<int64_t>(count, 63); }

struct ShiftLeft {
  int64_t operator()(int64_t value, int64_t count) const {
    return static_cast<int64_t>(static_cast<uint64_t>(value) << bounded(count));
  }
};

/// Lanes are sign-extended only for signed types, so this is arithmetic for those and logical for the others.
struct ShiftRight {
  int64_t operator()(int64_t value, int64_t count) const { return value >> bounded(count); }
};

void invert(const Call& call) {
  write(call.views[kDst], Lanes<int64_t>(read<int64_t>(call.views[1]).unaryExpr([](int64_t x) { return ~x; })));
}

/// A3 has no exclusive or, and builds it from or, and and not.
void tmp_like_dst(const Instruction& op) {
  if (!uses_tmp(op, kTmp)) return;
  require_same_dtype(op, kTmp, kDst);
  require_layout(op, kTmp, {Layout::Nd});
  require_at_least(op.bytes(kTmp), op.bytes(kDst));
}

void count_not_negative(const Instruction& op) {
  if (op.integer(2) != kDynamic && op.integer(2) < 0)
    throw invalid("the shift count is {}; it must not be negative", op.integer(2));
}

OpDef logic(OpDef op) {
  op.dtypes = on_both(kIntegers);
  op.cost = CostClass::VectorBinary;
  return binary(std::move(op));
}

OpDef scalar_logic(OpDef op) {
  if (op.dtypes[0].empty()) op.dtypes = {kInt8 | kInt16, kIntegers};
  op.rules.push_back(integer_scalars);
  op.cost = CostClass::VectorUnary;
  return with_scalar(std::move(op));
}

}  // namespace

std::vector<OpDef> bitwise_ops() {
  // clang-format off
  return {
      logic({.name = "tand", .summary = "src0 & src1", .compute = on_bits<std::bit_and<>>}),
      logic({.name = "tor", .summary = "src0 | src1", .compute = on_bits<std::bit_or<>>}),
      with_tmp(logic({.name = "txor", .summary = "src0 ^ src1", .rules = {tmp_like_dst},
                      .compute = on_bits<std::bit_xor<>>})),
      logic({.name = "tshl", .summary = "src0 << src1", .compute = on_bits<ShiftLeft>}),
      logic({.name = "tshr", .summary = "src0 >> src1, arithmetic for a signed type", .compute = on_bits<ShiftRight>}),

      scalar_logic({.name = "tands", .summary = "src & scalar", .compute = on_bits<std::bit_and<>>}),
      scalar_logic({.name = "tors", .summary = "src | scalar", .compute = on_bits<std::bit_or<>>}),
      with_tmp(scalar_logic({.name = "txors", .summary = "src ^ scalar", .rules = {tmp_like_dst},
                             .compute = on_bits<std::bit_xor<>>})),
      also_on_columns(scalar_logic({.name = "tshls", .summary = "src << scalar", .dtypes = on_both(kIntegers),
                                    .rules = {count_not_negative}, .compute = on_bits<ShiftLeft>})),
      scalar_logic({.name = "tshrs", .summary = "src >> scalar, arithmetic for a signed type",
                    .dtypes = {kInt16 | kInt32, kIntegers}, .compute = on_bits<ShiftRight>}),

      unary({.name = "tnot", .summary = "~src", .dtypes = {kInt16, kIntegers}, .compute = invert,
             .cost = CostClass::VectorUnary}),
  };
  // clang-format on
}

}  // namespace ptosim::isa
