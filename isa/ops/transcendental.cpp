// Element-wise functions that a board only approximates. ptosim works in double and rounds once, for the accurate
// value, whichever precision is asked for.
#include "isa/ops/families.hpp"
#include "isa/ops/lanes.hpp"
#include "isa/simd/elementary.hpp"

namespace ptosim::isa::transcendental_ops {
namespace {

using simd::Unary;

constexpr std::size_t kPowerTmp = 3;

bool wants_high_precision(const Instruction& op) { return op.attributes[0] != 0; }

template <Unary Function>
void accurate(const Call& call) {
  apply_to_floats(call.views[kDst], Function, call.views[1]);
}

/// Computes trsqrt. Only A3 has an instruction for it; otherwise it is a root and a reciprocal, which round twice.
void inverse_root(const Call& call) {
  if (call.arch == Arch::A3 && !call.touches(2)) return accurate<Unary::InverseRoot>(call);
  accurate<Unary::Root>(call);
  apply_to_floats(call.views[kDst], Unary::Reciprocal, call.views[kDst]);
}

void reciprocal(const Call& call) {
  if (is_float(call.views[kDst].dtype())) return accurate<Unary::Reciprocal>(call);
  write(call.views[kDst],
        Lanes<int64_t>(read<int64_t>(call.views[1]).unaryExpr([](int64_t x) { return Divide{}(int64_t{1}, x); })));
}

void tmp_for_high_precision(const Instruction& op) {
  require_tmp_if_precise(op, 2);
  if (op.has(2) && !op.in_library()) require_at_least(op.bytes(2), kBlockBytes);
}

/// Raises an integer to a power. The result wraps on overflow, and a negative exponent gives its whole part.
int64_t integer_power(int64_t base, int64_t exponent) {
  if (exponent < 0) return std::abs(base) == 1 ? (exponent % 2 == 0 ? 1 : base) : 0;
  int64_t result = 1;
  for (; exponent != 0; exponent /= 2, base = Multiply{}(base, base)) {
    if (exponent % 2 != 0) result = Multiply{}(result, base);
  }
  return result;
}

void raise(const Call& call) {
  if (!is_float(call.views[kDst].dtype())) return combine_as<int64_t>(call, integer_power);
  const auto wide = [&](std::size_t i) { return Lanes<double>(read_operand<float>(call, i).cast<double>()); };
  // The library raises the 16-bit floats as f32.
  write(call.views[kDst], Lanes<float>(zip(wide(1), wide(2), power).cast<float>()));
}

void power_form(const Instruction& op) {
  // A3's library ignores precisionType.
  if (wants_high_precision(op) && !(op.in_library() && op.on_a3())) {
    if (op.on_a3()) throw invalid("a3 has no precisionType = high_precision for this op");
    require_dtype(op, kDst, kFloats);
  }
  if (!wants_high_precision(op) && op.dtype(kDst) == DType::BF16)
    throw invalid("bf16 needs precisionType = high_precision");
  require_same_dtype(op, 2, kDst);
  // C++ always passes a tmp, whether it is needed or not.
  if (!op.has(kPowerTmp) || op.in_library()) return;
  if (!is_float(op.dtype(kDst))) throw invalid("an integer power takes no tmp");
  require_same_dtype(op, kPowerTmp, kDst);
  require_same_valid_shape(op, kPowerTmp, kDst);
  if (op.on_a3()) require_at_least(op.bytes(kPowerTmp), op.bytes(kDst));
}

void plan_power(const Instruction& op, Plan& plan) {
  over_dst_region(op, plan);
  if (op.on_a3() && !is_float(op.dtype(kDst))) plan.pipe = Pipe::S;
}

OpDef approximate(OpDef op) {
  op.attributes = {precision_attribute()};
  if (op.dtypes[0].empty()) op.dtypes = kFloatTypes;
  if (op.cost == CostClass::Move) op.cost = CostClass::VectorExp;
  if (op.tolerance == 0) op.tolerance = kBoardTolerance;
  return op;
}

OpDef raising(OpDef op) {
  op.routes = {kOnVector, {Space::Vec, Space::Vec, Pipe::S, kOnA3}};
  op.dtypes = {kIntegers | DTypes{DType::F32}, kUpTo32Bits};
  op.rules = {power_form};
  op.plan = plan_power;
  op.compute = raise;
  op.steps = chain<CostClass::VectorUnary, CostClass::VectorExp, CostClass::VectorBinary, CostClass::VectorExp>;
  op.note = "A3 raises integers on PIPE_S, which first waits for PIPE_V.";
  return approximate(std::move(op));
}

}  // namespace

std::vector<OpDef> rows() {
  using enum CostClass;
  // clang-format off
  return {
      unary(approximate({.name = "texp", .summary = "exp(src)", .compute = accurate<Unary::Exponential>,
                         .domain = {Needs::Exponent, {1}}})),
      unary(approximate({.name = "tlog", .summary = "the natural logarithm of src", .compute = accurate<Unary::Logarithm>,
                         .domain = {Needs::Positive, {1}}})),
      unary(approximate({.name = "tsqrt", .summary = "sqrt(src)", .compute = accurate<Unary::Root>,
                         .domain = {Needs::Positive, {1}}})),
      also_on_columns(unary(approximate({.name = "trecip", .summary = "1 / src",
                         .library_dtypes = {kInt16 | kInt32, kIntegers | kInt64}, .compute = reciprocal,
                         .cost = VectorDivide, .steps = chain_on_a3<VectorUnary, VectorDivide>, .domain = {Needs::Divisor, {1}}}))),
      with_tmp(unary(approximate({
          .name = "trsqrt", .summary = "1 / sqrt(src)", .rules = {tmp_for_high_precision},
          .compute = inverse_root, .steps = inverse_root_steps, .tolerance = 3e-3,
          .domain = {Needs::Positive, {1}},
          .note = "Without tmp, A3 uses its coarse instruction, which the tolerance is for. With tmp, and always on "
                  "A5, it rounds a square root and divides."}))),
      with_tmp(binary(raising({.name = "tpow", .summary = "src0 to the power src1",
                               .domain = {Needs::Positive, {1}}}))),
      with_tmp(with_scalar(raising({.name = "tpows", .summary = "src to the power scalar",
                                    .domain = {Needs::Positive, {1}}}))),
  };
  // clang-format on
}

}  // namespace ptosim::isa::transcendental_ops
