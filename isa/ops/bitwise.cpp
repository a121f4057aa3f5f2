// Element-wise logic and shifts.
#include "isa/ops/families.hpp"
#include "isa/ops/lanes.hpp"

namespace ptosim::isa::bitwise_ops {
namespace {

constexpr std::size_t kTmp = 3;

/// Returns the call with every view as unsigned integers. C++ may give these ops floats, whose bits they then use.
Call as_bits(Call call) {
  for (View& view : call.views) view = view.bits();
  return call;
}

template <typename Function>
void on_bits(const Call& call) {
  combine_as<int64_t>(is_float(call.views[kDst].dtype()) ? as_bits(call) : call, Function{});
}

void invert(const Call& call) {
  write(call.views[kDst].bits(),
        Lanes<int64_t>(read<int64_t>(call.views[1].bits()).unaryExpr([](int64_t x) { return ~x; })));
}

/// Shifts operand 1 by operand 2. Lanes are sign-extended only for signed types, so a right shift is arithmetic for
/// signed types and logical for unsigned ones.
template <bool Left>
void shift(const Call& call) {
  const DType dtype = call.views[kDst].dtype();
  combine_as<int64_t>(call, [&](int64_t value, int64_t asked) {
    const int count = shift_count(size_of(dtype), asked);
    const auto bits = static_cast<uint64_t>(value);
    // The library shifts the low word of 64 bits as a signed one on its way into the high word.
    if (Left && size_of(dtype) == 8 && count < 32)
      return static_cast<int64_t>(bits << count | static_cast<uint64_t>(int64_t{static_cast<int32_t>(value)}) << count);
    if (Left) return static_cast<int64_t>(bits << count);
    return dtype == DType::U64 ? static_cast<int64_t>(bits >> count) : value >> count;
  });
}

/// Checks the tmp of an xor. A3 has no such instruction, and builds it from `or`, `and` and `not`.
void tmp_like_dst(const Instruction& op) {
  if (!checks_tmp(op, kTmp)) return;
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

OpDef shift_by_tile(OpDef op) {
  op.routes = {kOnVector, {Space::Vec, Space::Vec, Pipe::S, kOnA3}};
  op.library_dtypes = kInt64OnA5;
  op.domain = {Needs::ShiftCount, {2}};
  op.note =
      "A3 shifts on PIPE_S, which first waits for PIPE_V. If a 64-bit element with bit 31 set moves left by less than "
      "32, the library sets all the bits above that one.";
  return logic(std::move(op));
}

OpDef scalar_logic(OpDef op) {
  if (op.dtypes[0].empty()) {
    op.dtypes = {kInt8 | kInt16, kIntegers};
    op.library_dtypes = {kInt32};
  }
  op.rules.push_back(integer_scalars);
  op.cost = CostClass::VectorUnary;
  return with_scalar(std::move(op));
}

}  // namespace

std::vector<OpDef> rows() {
  using enum CostClass;
  // clang-format off
  return all_exact({
      logic({.name = "tand", .summary = "src0 & src1", .library_dtypes = on_both(kFloats),
             .compute = on_bits<std::bit_and<>>}),
      logic({.name = "tor", .summary = "src0 | src1", .library_dtypes = on_both(kFloats),
             .compute = on_bits<std::bit_or<>>}),
      with_tmp(logic({.name = "txor", .summary = "src0 ^ src1", .rules = {tmp_like_dst},
                      .compute = on_bits<std::bit_xor<>>,
                      .steps = chain_on_a3<VectorBinary, VectorBinary, VectorUnary, VectorBinary>})),
      shift_by_tile({.name = "tshl", .summary = "src0 << src1", .compute = shift<true>}),
      shift_by_tile({.name = "tshr", .summary = "src0 >> src1, arithmetic for a signed type",
             .compute = shift<false>}),

      scalar_logic({.name = "tands", .summary = "src & scalar", .compute = on_bits<std::bit_and<>>}),
      scalar_logic({.name = "tors", .summary = "src | scalar", .compute = on_bits<std::bit_or<>>}),
      with_tmp(scalar_logic({.name = "txors", .summary = "src ^ scalar", .rules = {tmp_like_dst},
                             .compute = on_bits<std::bit_xor<>>,
                             .steps = chain_on_a3<VectorUnary, VectorBinary, VectorBinary, VectorUnary, VectorBinary>})),
      also_on_columns(scalar_logic({.name = "tshls", .summary = "src << scalar", .dtypes = on_both(kIntegers),
                                    .library_dtypes = kInt64OnA5, .rules = {count_not_negative},
                                    .compute = shift<true>})),
      scalar_logic({.name = "tshrs", .summary = "src >> scalar, arithmetic for a signed type",
                    .dtypes = {kInt16 | kInt32, kIntegers}, .library_dtypes = kInt64OnA5, .compute = shift<false>}),

      unary({.name = "tnot", .summary = "~src", .dtypes = {kInt16, kIntegers}, .library_dtypes = {kUpTo32Bits},
             .compute = invert, .cost = CostClass::VectorUnary}),
  });
  // clang-format on
}

}  // namespace ptosim::isa::bitwise_ops
