#include "isa/scope/conversion.hpp"

#include <cmath>

#include "isa/registers.hpp"
#include "isa/scope/arithmetic.hpp"
#include "isa/types/narrow_float.hpp"

namespace ptosim::isa::scope {
namespace {

constexpr int64_t kBatch = kMaxFloatLanes;

Scalar element_at(const std::byte* values, DType dtype, int64_t i) {
  if (!is_packed(dtype)) return Scalar::load(dtype, values + i * size_of(dtype));
  return {dtype, static_cast<uint64_t>(lane_at<uint8_t>(values, i / 2) >> (i % 2 * 4) & 0xF)};
}

/// Writes an element. Those of a packed type must be written in order.
void set_element(std::byte* values, int64_t i, Scalar value) {
  if (!is_packed(value.dtype)) return value.store(values + i * size_of(value.dtype));
  const auto bits = static_cast<std::byte>(value.bits & 0xF);
  values[i / 2] = i % 2 == 0 ? bits : values[i / 2] | bits << 4;
}

/// Returns the low 64 bits of a whole number.
int64_t low_bits_of(double whole) {
  if (std::abs(whole) < 0x1p63) return static_cast<int64_t>(whole);
  const auto magnitude = static_cast<uint64_t>(std::fmod(std::abs(whole), 0x1p64));
  return static_cast<int64_t>(whole < 0 ? -magnitude : magnitude);
}

/// Converts between f32, f16 and bf16 with the vector loops.
void convert_floats(std::byte* to, const std::byte* from, int64_t count, const Conversion& conversion) {
  const bool saturates = conversion.saturates && conversion.to != DType::F32;
  alignas(64) std::array<float, kBatch> wide;
  widen_lanes(wide.data(), conversion.from, from, count);
  for (int64_t i = 0; saturates && i < count; ++i) wide[i] = std::isnan(wide[i]) ? 0 : wide[i];
  narrow_lanes(to, conversion.to, wide.data(), count, conversion.rounding, saturates);
}

/// Converts integers that f32 holds exactly to f32, f16 or bf16. Returns false, and does nothing, for others.
bool try_integers_to_floats(std::byte* to, const std::byte* from, int64_t count, const Conversion& conversion) {
  alignas(64) std::array<float, kBatch> wide;
  bool is_exact = true;
  with_integer_type(conversion.from, [&]<typename Lane>(Lane) {
    for (int64_t i = 0; i < count; ++i) {
      wide[i] = static_cast<float>(lane_at<Lane>(from, i));
      is_exact &= std::abs(wide[i]) < 0x1p24F;
    }
  });
  if (is_exact) narrow_lanes(to, conversion.to, wide.data(), count, conversion.rounding);
  return is_exact;
}

/// Converts floats of a modest size to integers. Returns false, and does nothing, if some float is large.
bool try_floats_to_integers(std::byte* to, const std::byte* from, int64_t count, const Conversion& conversion) {
  // Adding this to a smaller float leaves no fraction, and so rounds to nearest even.
  constexpr float kShift = 0x1.8p23F;
  alignas(64) std::array<float, kBatch> wide;
  widen_lanes(wide.data(), conversion.from, from, count);
  bool is_modest = true;
  for (int64_t i = 0; i < count; ++i) is_modest &= std::abs(wide[i]) < 0x1p22F;
  if (!is_modest || conversion.rounding == Rounding::Odd) return false;
  alignas(64) std::array<int32_t, kBatch> wholes;
  const auto each = [&](auto adjust) {
    for (int64_t i = 0; i < count; ++i) wholes[i] = adjust(wide[i], static_cast<int32_t>(wide[i]));
  };
  const auto cut = [](float value, int32_t whole) { return value - static_cast<float>(whole); };
  switch (conversion.rounding) {
    case Rounding::NearestEven: each([](float x, int32_t) { return static_cast<int32_t>(x + kShift - kShift); }); break;
    case Rounding::NearestAway:
      each([&](float x, int32_t n) { return n + static_cast<int32_t>(2 * cut(x, n)); });
      break;
    case Rounding::Floor: each([&](float x, int32_t n) { return n - (cut(x, n) < 0 ? 1 : 0); }); break;
    case Rounding::Ceil: each([&](float x, int32_t n) { return n + (cut(x, n) > 0 ? 1 : 0); }); break;
    default: each([](float, int32_t n) { return n; });
  }
  with_integer_type(conversion.to, [&]<typename Lane>(Lane) {
    using Limits = std::numeric_limits<Lane>;
    const int32_t least = conversion.saturates ? std::max<int64_t>(Limits::min(), INT32_MIN) : INT32_MIN;
    const int32_t most = conversion.saturates ? std::min<uint64_t>(Limits::max(), INT32_MAX) : INT32_MAX;
    for (int64_t i = 0; i < count; ++i) set_lane(to, i, static_cast<Lane>(std::clamp(wholes[i], least, most)));
  });
  return true;
}

bool try_batch(std::byte* to, const std::byte* from, int64_t count, const Conversion& conversion) {
  if (is_low_precision(conversion.from) || is_low_precision(conversion.to)) return false;
  if (is_usual_float(conversion.from) && is_usual_float(conversion.to))
    return convert_floats(to, from, count, conversion), true;
  if (is_usual_float(conversion.from) && !is_float(conversion.to))
    return try_floats_to_integers(to, from, count, conversion);
  return is_usual_float(conversion.to) && !is_float(conversion.from) &&
         try_integers_to_floats(to, from, count, conversion);
}

}  // namespace

Scalar convert(Scalar value, const Conversion& conversion) {
  const DType to = conversion.to;
  if (!is_float(value.dtype)) {
    const int64_t whole = value.integer();
    // A signed value that widens to an unsigned type has no mode that wraps.
    const bool saturates = conversion.saturates || size_of(to) > size_of(value.dtype);
    if (is_float(to) || !saturates || to == DType::U64) return Scalar::from_integer(to, whole, conversion.rounding);
    return Scalar::from_integer(to, std::clamp(whole, Scalar::lowest(to).integer(), Scalar::highest(to).integer()));
  }
  const double real = value.real();
  if (!is_float(to)) {
    if (conversion.saturates || !std::isfinite(real)) return Scalar::from_real(to, real, conversion.rounding);
    return Scalar::from_integer(to, low_bits_of(round_to_integral(real, conversion.rounding)));
  }
  Rounding rounding = conversion.rounding;
  // In upstream's goldens, hybrid rounding into the other 8-bit floats cuts the mantissa off.
  if (conversion.is_hybrid && is_narrow_float(to))
    rounding = to == DType::HiF8 ? hybrid_rounding(value) : Rounding::Trunc;
  // The exponent of a scale is taken as it is, whatever the sign and the mantissa are.
  if (to == DType::F8E8M0) return Scalar::saturated(to, std::abs(real), Rounding::Trunc);
  if (!conversion.saturates || to == DType::F32) return Scalar::from_real(to, real, rounding);
  const bool keeps_nan = conversion.keeps_nan && is_narrow_float(to) && to != DType::HiF8;
  return Scalar::saturated(to, std::isnan(real) && !keeps_nan ? 0 : real, rounding);
}

void Conversion::round_as(char letter) {
  is_hybrid = letter == 'H';
  rounding = is_hybrid ? Rounding::NearestAway : static_cast<Rounding>(std::string_view("RAFCZO").find(letter));
}

void Conversion::follow(uint64_t control) {
  keeps_nan = (control & kCtrlSaturationKeepsNan) != 0;
  if ((control & kCtrlSaturationIsGlobal) != 0)
    saturates = (control & (is_float(to) ? kCtrlFloatsOverflow : kCtrlConversionWraps)) == 0;
}

void convert_lanes(std::byte* to, const std::byte* from, int64_t count, const Conversion& conversion) {
  for (int64_t first = 0; first < count; first += kBatch) {
    const int64_t end = std::min(count, first + kBatch);
    if (!is_packed(conversion.from) && !is_packed(conversion.to) &&
        try_batch(to + first * size_of(conversion.to), from + first * size_of(conversion.from), end - first,
                  conversion))
      continue;
    for (int64_t i = first; i < end; ++i) set_element(to, i, convert(element_at(from, conversion.from, i), conversion));
  }
}

}  // namespace ptosim::isa::scope
