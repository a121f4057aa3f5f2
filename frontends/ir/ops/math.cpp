// The math dialect, on scalars. Each function is computed in double and rounded once.
#include <bit>
#include <cmath>

#include "frontends/ir/lowering/lowering.hpp"
#include "frontends/ir/ops/table.hpp"

namespace ptosim::ir {
namespace {

using Kind = Type::Kind;

/// Lowers a function of up to three floats. If the op has fewer, `apply` gets its last operand again.
void float_function(Lowering& lowering, const std::function<double(double, double, double)>& apply) {
  lowering.optional_attribute("flags");
  const std::vector<Value> in = lowering.operands("in", {Kind::Float});
  std::vector<int> slots = slots_of(in);
  slots.resize(3, in.back().slot);
  lowering.emit([apply, slots, dtype = in[0].type.dtype, result = lowering.define_result(in[0].type)](Frame& frame) {
    const double value = apply(frame.get<double>(slots[0]), frame.get<double>(slots[1]), frame.get<double>(slots[2]));
    frame.slots[result] = isa::Scalar::from_real(dtype, value).real();
  });
}

template <auto Apply>
void unary(Lowering& lowering) {
  float_function(lowering, [](double x, double, double) { return Apply(x); });
}

template <auto Apply>
void binary(Lowering& lowering) {
  float_function(lowering, [](double x, double y, double) { return Apply(x, y); });
}

template <isa::Rounding How>
void to_whole(Lowering& lowering) {
  float_function(lowering, [](double x, double, double) { return round_to_integral(x, How); });
}

void fused(Lowering& lowering) {
  float_function(lowering, [](double x, double y, double z) { return std::fma(x, y, z); });
}

/// Lowers a function of one integer. `Apply` gets the operand sign-extended, the operand zero-extended, and its width.
template <int64_t (*Apply)(int64_t, uint64_t, int)>
void integer_function(Lowering& lowering) {
  const Value in = lowering.operand("in", Lowering::kIntegers);
  lowering.emit([in = in.slot, width = in.type.bit_width(), result = lowering.define_result(in.type)](Frame& frame) {
    const int64_t value = frame.integer(in);
    frame.slots[result] = wrap(Apply(value, unsigned_of(value, width), width), width);
  });
}

int64_t absolute(int64_t value, uint64_t /*bits*/, int /*width*/) {
  return static_cast<int64_t>(value < 0 ? -static_cast<uint64_t>(value) : value);
}
int64_t leading_zeros(int64_t /*value*/, uint64_t bits, int width) {
  return width - static_cast<int>(std::bit_width(bits));
}
int64_t trailing_zeros(int64_t /*value*/, uint64_t bits, int width) { return std::min(std::countr_zero(bits), width); }
int64_t ones(int64_t /*value*/, uint64_t bits, int /*width*/) { return std::popcount(bits); }

}  // namespace

std::vector<OpForm> math_forms() {
  using isa::Rounding;
  constexpr std::string_view kOne = "%in (? fastmath $flags ?) {} : !in";
  constexpr std::string_view kTwo = "%in , %in (? fastmath $flags ?) {} : !in";
  // clang-format off
  return {
      {"math.absf", "", kOne, unary<[](double x) { return std::abs(x); }>},
      {"math.sqrt", "", kOne, unary<[](double x) { return std::sqrt(x); }>},
      {"math.rsqrt", "", kOne, unary<[](double x) { return 1 / std::sqrt(x); }>},
      {"math.cbrt", "", kOne, unary<[](double x) { return std::cbrt(x); }>},
      {"math.exp", "", kOne, unary<[](double x) { return std::exp(x); }>},
      {"math.exp2", "", kOne, unary<[](double x) { return std::exp2(x); }>},
      {"math.expm1", "", kOne, unary<[](double x) { return std::expm1(x); }>},
      {"math.log", "", kOne, unary<[](double x) { return std::log(x); }>},
      {"math.log2", "", kOne, unary<[](double x) { return std::log2(x); }>},
      {"math.log10", "", kOne, unary<[](double x) { return std::log10(x); }>},
      {"math.log1p", "", kOne, unary<[](double x) { return std::log1p(x); }>},
      {"math.sin", "", kOne, unary<[](double x) { return std::sin(x); }>},
      {"math.cos", "", kOne, unary<[](double x) { return std::cos(x); }>},
      {"math.tan", "", kOne, unary<[](double x) { return std::tan(x); }>},
      {"math.atan", "", kOne, unary<[](double x) { return std::atan(x); }>},
      {"math.tanh", "", kOne, unary<[](double x) { return std::tanh(x); }>},
      {"math.erf", "", kOne, unary<[](double x) { return std::erf(x); }>},
      {"math.floor", "", kOne, to_whole<Rounding::Floor>},
      {"math.ceil", "", kOne, to_whole<Rounding::Ceil>},
      {"math.trunc", "", kOne, to_whole<Rounding::Trunc>},
      {"math.round", "", kOne, to_whole<Rounding::NearestAway>},
      {"math.roundeven", "", kOne, to_whole<Rounding::NearestEven>},
      {"math.powf", "", kTwo, binary<[](double x, double y) { return std::pow(x, y); }>},
      {"math.atan2", "", kTwo, binary<[](double x, double y) { return std::atan2(x, y); }>},
      {"math.copysign", "", kTwo, binary<[](double x, double y) { return std::copysign(x, y); }>},
      {"math.fma", "", "%in , %in , %in (? fastmath $flags ?) {} : !in", fused},
      {"math.absi", "", kOne, integer_function<absolute>},
      {"math.ctlz", "", kOne, integer_function<leading_zeros>},
      {"math.cttz", "", kOne, integer_function<trailing_zeros>},
      {"math.ctpop", "", kOne, integer_function<ones>},
  };
  // clang-format on
}

}  // namespace ptosim::ir
