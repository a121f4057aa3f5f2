#include "isa/types/scalar.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "isa/types/narrow_float.hpp"

namespace ptosim::isa {
namespace {

static_assert(std::endian::native == std::endian::little, "memories hold little-endian data as the host's own");

constexpr uint64_t low_bits(int count) { return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1; }
constexpr int width_of(DType dtype) { return is_packed(dtype) ? 4 : 8 * info_of(dtype).bytes; }

/// Calls `body` with an unsigned integer of the type's size. A memcpy whose size is known at compile time is one
/// instruction, and any other is a call.
template <typename Body>
auto with_bits_type(DType dtype, Body body) {
  switch (size_of(dtype)) {
    case 1: return body(uint8_t{});
    case 2: return body(uint16_t{});
    case 4: return body(uint32_t{});
    default: return body(uint64_t{});
  }
}

/// The bit layout of an IEEE-style float type of 16 bits or more.
struct FloatFormat {
  explicit constexpr FloatFormat(DType dtype)
      : mantissa_bits(info_of(dtype).mantissa_bits),
        min_exponent(2 - (1 << (width_of(dtype) - mantissa_bits - 2))),
        sign(uint64_t{1} << (width_of(dtype) - 1)),
        infinity((sign - 1) & ~low_bits(mantissa_bits)) {}

  int mantissa_bits;
  int min_exponent;
  uint64_t sign;
  uint64_t infinity;
};

/// Whether to step away from zero, given the last bit kept, the first bit dropped and any bit below it.
inline bool rounds_away(Rounding rounding, bool negative, bool odd, bool half, bool sticky) {
  // Bitwise, because these bits are as good as random and a branch on them would mostly be mispredicted.
  const bool inexact = half | sticky;
  switch (rounding) {
    case Rounding::NearestEven: return half & (sticky | odd);
    case Rounding::NearestAway: return half;
    case Rounding::Floor: return inexact & negative;
    case Rounding::Ceil: return inexact & !negative;
    case Rounding::Odd: return inexact & !odd;
    case Rounding::Trunc: break;
  }
  return false;
}

/// Rounds significand * 2^exponent in integer arithmetic, so that no source is rounded twice.
uint64_t encode(const FloatFormat& format, bool negative, uint64_t significand, int exponent, Rounding rounding) {
  const uint64_t sign = format.sign * static_cast<uint64_t>(negative);
  if (significand == 0) return sign;
  const int scale = std::max(static_cast<int>(std::bit_width(significand)) - 1 + exponent, format.min_exponent);
  const int dropped = scale - format.mantissa_bits - exponent;
  uint64_t kept = 0;
  if (dropped <= 0) {
    kept = significand << -dropped;
  } else {
    const uint64_t with_half = dropped <= 64 ? significand >> (dropped - 1) : 0;
    kept = with_half >> 1;
    const bool sticky = (significand & low_bits(dropped - 1)) != 0;
    kept += static_cast<uint64_t>(rounds_away(rounding, negative, (kept & 1) != 0, (with_half & 1) != 0, sticky));
  }
  // The leading bit of `kept` carries into the exponent field, which also turns a subnormal into a normal.
  const uint64_t bits = (static_cast<uint64_t>(scale - format.min_exponent) << format.mantissa_bits) + kept;
  if (bits < format.infinity) return sign | bits;
  return sign | (rounds_away(rounding, negative, true, true, true) ? format.infinity : format.infinity - 1);
}

uint64_t encode_real(DType dtype, double value, Rounding rounding) {
  if (is_narrow_float(dtype)) return encode_narrow(dtype, value, rounding);
  const FloatFormat format(dtype);
  if (std::isnan(value)) return format.infinity | (uint64_t{1} << (format.mantissa_bits - 1));
  if (std::isinf(value)) return format.infinity | (value < 0 ? format.sign : 0);
  constexpr FloatFormat kDouble(DType::F64);
  const uint64_t magnitude = std::bit_cast<uint64_t>(value) & ~kDouble.sign;
  const int biased = static_cast<int>(magnitude >> kDouble.mantissa_bits);
  const uint64_t leading = biased == 0 ? 0 : uint64_t{1} << kDouble.mantissa_bits;
  const int exponent = std::max(biased - 1, 0) + kDouble.min_exponent - kDouble.mantissa_bits;
  return encode(format, std::signbit(value), leading | (magnitude & low_bits(kDouble.mantissa_bits)), exponent,
                rounding);
}

double decode_half(uint64_t bits) {
  constexpr FloatFormat kHalf(DType::F16);
  const uint64_t magnitude = bits & ~kHalf.sign;
  if (magnitude > kHalf.infinity) return std::numeric_limits<double>::quiet_NaN();
  // Shifted into a double's fields, an f16 is too small by the difference of the two exponent biases.
  const double value = magnitude == kHalf.infinity ? std::numeric_limits<double>::infinity()
                                                   : std::bit_cast<double>(magnitude << 42) * 0x1p1008;
  return (bits & kHalf.sign) != 0 ? -value : value;
}

}  // namespace

double round_to_integral(double value, Rounding rounding) {
  // Doubles from 2^52 on are already whole, and an infinity or a NaN stays as it is.
  if (!(std::abs(value) < 0x1p52)) return value;
  const auto whole = static_cast<int64_t>(std::abs(value));
  const double fraction = std::abs(value) - static_cast<double>(whole);
  const bool half = fraction >= 0.5;
  const bool away = rounds_away(rounding, value < 0, (whole & 1) != 0, half, (fraction != 0) & (fraction != 0.5));
  return std::copysign(static_cast<double>(whole + static_cast<int64_t>(away)), value);
}

Scalar Scalar::from_integer(DType dtype, int64_t value, Rounding rounding) {
  const auto bits = static_cast<uint64_t>(value);
  if (!is_float(dtype)) return {dtype, bits & low_bits(width_of(dtype))};
  if (is_narrow_float(dtype)) return from_real(dtype, static_cast<double>(value), rounding);
  return {dtype, encode(FloatFormat(dtype), value < 0, value < 0 ? -bits : bits, 0, rounding)};
}

Scalar Scalar::from_real(DType dtype, double value, Rounding rounding) {
  if (is_float(dtype)) return {dtype, encode_real(dtype, value, rounding)};
  const double whole = std::isnan(value) ? 0 : round_to_integral(value, rounding);
  if (whole <= lowest(dtype).real()) return lowest(dtype);
  if (whole >= highest(dtype).real()) return highest(dtype);
  return whole < 0 ? from_integer(dtype, static_cast<int64_t>(whole)) : Scalar{dtype, static_cast<uint64_t>(whole)};
}

Scalar Scalar::lowest(DType dtype) {
  if (is_narrow_float(dtype)) return {dtype, narrow_extreme(dtype, true)};
  if (is_float(dtype)) return {dtype, FloatFormat(dtype).sign | FloatFormat(dtype).infinity};
  return {dtype, info_of(dtype).is_signed ? highest(dtype).bits + 1 : 0};
}

Scalar Scalar::highest(DType dtype) {
  if (is_narrow_float(dtype)) return {dtype, narrow_extreme(dtype, false)};
  if (is_float(dtype)) return {dtype, FloatFormat(dtype).infinity};
  return {dtype, low_bits(width_of(dtype) - (info_of(dtype).is_signed ? 1 : 0))};
}

Scalar Scalar::saturated(DType dtype, double value, Rounding rounding) {
  if (!is_float(dtype) || std::isnan(value)) return from_real(dtype, value, rounding);
  Scalar greatest = highest(dtype);
  if (std::isinf(greatest.real())) --greatest.bits;
  return from_real(dtype, std::clamp(value, -greatest.real(), greatest.real()), rounding);
}

Scalar Scalar::load(DType dtype, const std::byte* source) {
  return with_bits_type(dtype, [&](auto stored) {
    std::memcpy(&stored, source, sizeof(stored));
    return Scalar{dtype, stored};
  });
}

void Scalar::store(std::byte* target) const {
  with_bits_type(dtype, [&](auto stored) { std::memcpy(target, &bits, sizeof(stored)); });
}

Scalar Scalar::as(DType target) const {
  if (target == dtype) return *this;
  if (dtype == DType::U64 && is_float(target) && !is_narrow_float(target)) {
    return {target, encode(FloatFormat(target), false, bits, 0, Rounding::NearestEven)};
  }
  if (!is_float(dtype)) return from_integer(target, integer());
  return from_real(target, real(), is_float(target) ? Rounding::NearestEven : Rounding::Trunc);
}

int64_t Scalar::integer() const {
  const int unused = info_of(dtype).is_signed ? 64 - width_of(dtype) : 0;
  return static_cast<int64_t>(bits << unused) >> unused;
}

double Scalar::real() const {
  switch (dtype) {
    case DType::F64: return std::bit_cast<double>(bits);
    case DType::F32: return std::bit_cast<float>(static_cast<uint32_t>(bits));
    case DType::BF16: return std::bit_cast<float>(static_cast<uint32_t>(bits << 16));
    case DType::F16: return decode_half(bits);
    case DType::U64: return static_cast<double>(bits);
    default: return is_float(dtype) ? decode_narrow(dtype, static_cast<uint8_t>(bits)) : static_cast<double>(integer());
  }
}

std::string Scalar::to_string() const {
  if (dtype == DType::F64) return fmt::to_string(real());
  if (is_float(dtype)) return fmt::to_string(static_cast<float>(real()));
  return dtype == DType::U64 ? fmt::to_string(bits) : fmt::to_string(integer());
}

}  // namespace ptosim::isa
