#include "isa/scope/arithmetic.hpp"

#include <algorithm>
#include <cmath>

#include "isa/ops/lane_functions.hpp"
#include "isa/scope/unit.hpp"
#include "isa/simd/paths.hpp"
#include "isa/support/fault.hpp"

namespace ptosim::isa::scope {
namespace {

// The positions in Form::modes, after the three inputs.
constexpr std::size_t kFunction = 3;

using Bytes = std::array<std::byte, kRegisterBytes>;
using Floats = std::array<float, kMaxFloatLanes>;

const simd::Loops& host_loops() {
  static const simd::Loops& loops = simd::loops();
  return loops;
}

simd::Source source_at(const void* data) { return {static_cast<const std::byte*>(data), 0, false}; }
simd::Target target_at(void* data, int64_t count) { return {static_cast<std::byte*>(data), 0, 1, count}; }

/// Calls `body(offset, inputs)` for each register of a vector. A scalar input is repeated to fill a register.
template <std::size_t Count, typename Body>
void for_each_register(const Call& call, const Type& type, Body body) {
  alignas(64) Bytes repeated;
  std::array<const std::byte*, Count> inputs;
  for (int32_t offset = 0, bytes = type.bytes(); offset < bytes; offset += kRegisterBytes) {
    for (std::size_t i = 0; i < Count; ++i) {
      const int32_t from = call.form.modes[i];
      if (from == kFromScalar) splat(repeated.data(), kRegisterBytes, type.element_bytes(), call.scalars[0]);
      inputs[i] = from == kFromScalar ? repeated.data() : call.sources[from] + offset;
    }
    body(offset, inputs);
  }
}

// ---- Integers

template <typename Lane, std::size_t Count, typename Apply>
void map_register(std::byte* __restrict to, const std::array<const std::byte*, Count>& inputs, Apply apply) {
  std::apply(
      [&](auto... from) {
        for (std::size_t i = 0; i < kRegisterBytes / sizeof(Lane); ++i)
          set_lane(to, i, static_cast<Lane>(apply(lane_at<Lane>(from, i)...)));
      },
      inputs);
}

template <typename Lane, std::size_t Count, typename Apply>
void on_integers(const Call& call) {
  for_each_register<Count>(call, call.form.results.front(), [&](int32_t offset, const auto& inputs) {
    map_register<Lane>(call.results[0] + offset, inputs, Apply{});
  });
}

/// Returns the loop for a function that depends on the sign of its lanes.
template <std::size_t Count, typename Apply>
Compute signed_loop(DType dtype) {
  return with_integer_type(dtype, []<typename Lane>(Lane) -> Compute { return on_integers<Lane, Count, Apply>; });
}

template <std::size_t Count, typename Apply>
Compute unsigned_loop(DType dtype) {
  return with_bits_type(size_of(dtype), []<typename Lane>(Lane) -> Compute { return on_integers<Lane, Count, Apply>; });
}

template <typename Lane>
auto widest(Lane lane) {
  return static_cast<std::conditional_t<std::is_signed_v<Lane>, int64_t, uint64_t>>(lane);
}

Compute integer_loop(Function function, DType dtype) {
  using enum Function;
  // clang-format off
  switch (function) {
    case Add: return unsigned_loop<2, isa::Add>(dtype);
    case Subtract: return unsigned_loop<2, isa::Subtract>(dtype);
    case Multiply: return unsigned_loop<2, isa::Multiply>(dtype);
    case Divide: return signed_loop<2, decltype([](auto a, auto b) { return isa::Divide{}(widest(a), widest(b)); })>(dtype);
    case Maximum: return signed_loop<2, isa::Maximum>(dtype);
    case Minimum: return signed_loop<2, isa::Minimum>(dtype);
    case And: return unsigned_loop<2, std::bit_and<>>(dtype);
    case Or: return unsigned_loop<2, std::bit_or<>>(dtype);
    case Xor: return unsigned_loop<2, std::bit_xor<>>(dtype);
    case ShiftLeft: return unsigned_loop<2, isa::ShiftLeft>(dtype);
    case ShiftRight: return signed_loop<2, isa::ShiftRight>(dtype);
    case Copy: return unsigned_loop<1, std::identity>(dtype);
    case Not: return unsigned_loop<1, std::bit_not<>>(dtype);
    case Negate: return unsigned_loop<1, decltype([]<typename Lane>(Lane a) { return isa::Subtract{}(Lane{}, a); })>(dtype);
    case Relu: return signed_loop<1, decltype([]<typename Lane>(Lane a) { return std::max(a, Lane{}); })>(dtype);
    case Absolute:
      return signed_loop<1, decltype([]<typename Lane>(Lane a) { return a > 0 ? a : isa::Subtract{}(Lane{}, a); })>(dtype);
    case MultiplyAdd:
      return unsigned_loop<3, decltype([](auto a, auto b, auto c) { return isa::Add{}(isa::Multiply{}(a, b), c); })>(dtype);
    default: throw invalid("it has no form for {}", name_of(dtype));
  }
  // clang-format on
}

// ---- Floats

/// Applies `Apply(out, inputs, count, dtype)` to the lanes as floats, and rounds them to their type.
template <std::size_t Count, auto Apply>
void on_floats(const Call& call) {
  const Type& type = call.form.results.front();
  const auto function = static_cast<Function>(call.form.modes[kFunction]);
  for_each_register<Count>(call, type, [&](int32_t offset, const auto& inputs) {
    std::byte* result = call.results[0] + offset;
    if (type.dtype == DType::F32) return Apply(function, result, inputs.data(), kRegisterBytes / 4, false);
    alignas(64) std::array<Floats, Count + 1> wide;
    std::array<const std::byte*, Count> widened;
    for (std::size_t i = 0; i < Count; ++i) {
      widen_lanes(wide[i].data(), type.dtype, inputs[i], kMaxFloatLanes);
      widened[i] = reinterpret_cast<const std::byte*>(wide[i].data());
    }
    Apply(function, reinterpret_cast<std::byte*>(wide[Count].data()), widened.data(), kMaxFloatLanes, true);
    narrow_lanes(result, type.dtype, wide[Count].data(), kMaxFloatLanes);
  });
}

// Each of these writes `count` floats. If the result `is_narrowed` later, it must round as if only once.

void combine_lanes(Function function, std::byte* to, const std::byte* const* from, int64_t count,
                   bool /*is_narrowed*/) {
  static_assert(index_of(Function::Minimum) == index_of(simd::Binary::Minimum));
  host_loops().combine(static_cast<simd::Binary>(function), target_at(to, count), source_at(from[0]),
                       source_at(from[1]));
}

/// Takes the greater or the lesser. Of two zeros, the positive one is the greater.
void pick_lanes(Function function, std::byte* to, const std::byte* const* from, int64_t count, bool is_narrowed) {
  combine_lanes(function, to, from, count, is_narrowed);
  const bool is_maximum = function == Function::Maximum;
  for (int64_t i = 0; i < count; ++i) {
    const auto a = lane_at<uint32_t>(from[0], i);
    const auto b = lane_at<uint32_t>(from[1], i);
    set_lane(to, i, (a | b) << 1 != 0 ? lane_at<uint32_t>(to, i) : is_maximum ? a & b : a | b);
  }
}

void apply_to_lanes(Function function, std::byte* to, const std::byte* const* from, int64_t count, bool is_narrowed) {
  const simd::Unary unary = function == Function::Exp    ? simd::Unary::Exponential
                            : function == Function::Log  ? simd::Unary::Logarithm
                            : function == Function::Root ? simd::Unary::Root
                                                         : simd::Unary::Absolute;
  host_loops().apply(unary, target_at(to, count), source_at(from[0]), is_narrowed);
}

void multiply_add_lanes(Function /*function*/, std::byte* to, const std::byte* const* from, int64_t count,
                        bool is_narrowed) {
  alignas(64) std::array<double, kMaxFloatLanes> sums;
  for (int64_t i = 0; i < count; ++i)
    sums[i] = double{lane_at<float>(from[0], i)} * lane_at<float>(from[1], i) + lane_at<float>(from[2], i);
  host_loops().shorten(target_at(to, count), source_at(sums.data()), is_narrowed);
}

template <typename Apply, std::size_t... Input>
void map_lanes(Function /*function*/, std::byte* __restrict to, const std::byte* const* from, int64_t count,
               bool /*is_narrowed*/) {
  const std::array<const std::byte*, sizeof...(Input)> inputs{from[Input]...};
  for (int64_t i = 0; i < count; ++i) {
    const float value = Apply{}(lane_at<float>(inputs[Input], i)...);
    set_lane(to, i, std::isnan(value) ? std::numeric_limits<float>::quiet_NaN() : value);
  }
}

Compute float_loop(Function function, DType dtype) {
  using enum Function;
  // clang-format off
  switch (function) {
    case Add: case Subtract: case Multiply: case Divide: return on_floats<2, combine_lanes>;
    case Maximum: case Minimum: return on_floats<2, pick_lanes>;
    case Exp: case Log: case Root: return on_floats<1, apply_to_lanes>;
    case MultiplyAdd: return on_floats<3, multiply_add_lanes>;
    case Absolute: return on_floats<1, map_lanes<decltype([](float a) { return std::abs(a); }), 0>>;
    case Negate: return on_floats<1, map_lanes<std::negate<>, 0>>;
    case Relu: return on_floats<1, map_lanes<decltype([](float a) { return isa::Maximum{}(a, 0.0F); }), 0>>;
    case LeakyRelu: return on_floats<2, map_lanes<decltype([](float a, float b) { return a > 0 ? a : a * b; }), 0, 1>>;
    case AbsoluteDifference: return on_floats<2, map_lanes<decltype([](float a, float b) { return std::abs(a - b); }), 0, 1>>;
    default: return integer_loop(function, dtype);
  }
  // clang-format on
}

// ---- Comparisons

/// Sets the bit of each lane for which the comparison holds. The lanes of this register start at `first`.
template <typename Lane>
void compare_register(const Call& call, const std::byte* a, const std::byte* b, int32_t first, int32_t count) {
  const Type& type = call.form.sources.front();
  std::array<uint8_t, kRegisterBytes> holds;
  const auto each = [&](auto compare) {
    for (int32_t i = 0; i < count; ++i) holds[i] = compare(lane_at<Lane>(a, i), lane_at<Lane>(b, i)) ? 1 : 0;
  };
  switch (static_cast<Comparison>(call.form.modes[kFunction])) {
    case Comparison::Eq: each(std::equal_to<>()); break;
    case Comparison::Ne: each(std::not_equal_to<>()); break;
    case Comparison::Lt: each(std::less<>()); break;
    case Comparison::Le: each(std::less_equal<>()); break;
    case Comparison::Gt: each(std::greater<>()); break;
    case Comparison::Ge: each(std::greater_equal<>()); break;
  }
  const int32_t stride = type.stride();
  for (int32_t lane = 0, word = first * stride / 64; lane < count; ++word) {
    uint64_t bits = 0;
    for (int32_t bit = 0; bit < 64; bit += stride) bits |= uint64_t{holds[lane++]} << bit;
    if (call.form.mask != Form::kNone) bits &= lane_at<uint64_t>(call.sources[call.form.mask], word);
    set_lane(call.results[0], word, bits);
  }
}

template <typename Lane>
void compare(const Call& call) {
  const Type& type = call.form.sources.front();
  const int32_t size = type.element_bytes();
  for_each_register<2>(call, type, [&](int32_t offset, const auto& inputs) {
    if (!std::is_floating_point_v<Lane> || size == 4)
      return compare_register<Lane>(call, inputs[0], inputs[1], offset / size, kRegisterBytes / size);
    alignas(64) std::array<Floats, 2> wide;
    for (std::size_t i = 0; i < 2; ++i) widen_lanes(wide[i].data(), type.dtype, inputs[i], kMaxFloatLanes);
    compare_register<Lane>(call, reinterpret_cast<const std::byte*>(wide[0].data()),
                           reinterpret_cast<const std::byte*>(wide[1].data()), offset / size, kMaxFloatLanes);
  });
}

}  // namespace

void compute_lanewise(Form& form, Function function, const Inputs& inputs) {
  const DType dtype = form.results.front().dtype;
  form.modes = {inputs[0], inputs[1], inputs[2], static_cast<int32_t>(function)};
  form.compute = is_usual_float(dtype) ? float_loop(function, dtype) : integer_loop(function, dtype);
}

void compute_comparison(Form& form, Comparison comparison, const Inputs& inputs) {
  const DType dtype = form.sources.front().dtype;
  form.modes = {inputs[0], inputs[1], inputs[2], static_cast<int32_t>(comparison)};
  form.compute = is_usual_float(dtype)
                     ? compare<float>
                     : with_integer_type(dtype, []<typename Lane>(Lane) -> Compute { return compare<Lane>; });
}

void count_lanes(const Call& call) {
  const Type& type = call.form.results.front();
  const int64_t step = call.form.modes[0];
  if (!is_float(type.dtype)) {
    return with_bits_type(type.element_bytes(), [&]<typename Lane>(Lane) {
      for (int64_t i = 0; i < type.lanes; ++i)
        set_lane(call.results[0], i, static_cast<Lane>(offset_by(call.scalars[0], i, step)));
    });
  }
  const double first = Scalar{type.dtype, static_cast<uint64_t>(call.scalars[0])}.real();
  for (int64_t i = 0; i < type.lanes; ++i)
    Scalar::from_real(type.dtype, first + static_cast<double>(i * step))
        .store(call.results[0] + i * type.element_bytes());
}

void widen_lanes(float* to, DType dtype, const std::byte* from, int64_t count) {
  if (dtype == DType::F32) return static_cast<void>(std::memcpy(to, from, count * sizeof(float)));
  host_loops().widen(dtype, target_at(to, count), source_at(from));
}

void narrow_lanes(std::byte* to, DType dtype, const float* from, int64_t count, Rounding rounding, bool saturates) {
  host_loops().narrow(dtype, target_at(to, count), source_at(from), rounding, saturates);
}

void splat(std::byte* to, int64_t bytes, int64_t size, int64_t bits) {
  const uint64_t ones = ~uint64_t{0} >> (64 - 8 * size);
  const uint64_t word = (static_cast<uint64_t>(bits) & ones) * (size == 1   ? 0x0101'0101'0101'0101
                                                                : size == 2 ? 0x1'0001'0001'0001
                                                                : size == 4 ? 0x1'0000'0001
                                                                            : 1);
  for (int64_t i = 0; i < bytes / 8; ++i) set_lane(to, i, word);
}

}  // namespace ptosim::isa::scope
