#include "isa/types/narrow_float.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace ptosim::isa {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

/// Decodes a HiF8 code without its sign. A prefix says how many of the bits are exponent, so precision falls with the
/// distance from one.
double hif8_magnitude(int code) {
  if (code < 8) return code == 0 ? 0 : std::ldexp(1, code - 23);
  const int exponent_bits = code >= 32 ? (code >> 5) + 1 : code >> 4;
  const int mantissa_bits = std::min(5 - exponent_bits, 3);
  int exponent = 0;
  if (exponent_bits > 0) {
    // The exponent's top bit is its sign, and stands in the place of a leading one.
    const int field = (code >> mantissa_bits) & ((1 << exponent_bits) - 1);
    const int top = 1 << (exponent_bits - 1);
    exponent = (field & top) != 0 ? -field : field | top;
  }
  return std::ldexp((1 << mantissa_bits) | (code & ((1 << mantissa_bits) - 1)), exponent - mantissa_bits);
}

/// Returns the value that a code without its sign would have if the format reserved no codes for infinity or NaN.
double magnitude_of(DType dtype, int code) {
  if (dtype == DType::HiF8) return hif8_magnitude(code);
  if (dtype == DType::F8E8M0) return std::ldexp(1, code - 127);
  const int mantissa_bits = info_of(dtype).mantissa_bits;
  const int bias = is_packed(dtype) ? 1 : (1 << (6 - mantissa_bits)) - 1;
  const int field = code >> mantissa_bits;
  const int significand = (code & ((1 << mantissa_bits) - 1)) | (field != 0 ? 1 << mantissa_bits : 0);
  return std::ldexp(significand, std::max(field, 1) - bias - mantissa_bits);
}

/// The special codes of one narrow float format, and its tables for decoding and rounding.
struct Format {
  struct Step {
    double magnitude;
    uint8_t code;
  };

  uint8_t sign;
  uint8_t nan;
  std::optional<uint8_t> overflow;  // The code after the greatest finite value.
  std::vector<Step> ladder;         // The magnitudes in ascending order, including that of `overflow`.
  std::array<double, 256> values;

  bool has_infinity() const { return overflow && overflow != nan; }
};

Format make_format(DType dtype, Format format) {
  const double top = format.overflow ? magnitude_of(dtype, *format.overflow) : kInfinity;
  format.values.fill(kNan);
  for (int code = 0; code < (format.sign == 0 ? 256 : format.sign); ++code) {
    double magnitude = magnitude_of(dtype, code);
    if (magnitude > top) continue;
    format.ladder.push_back({magnitude, static_cast<uint8_t>(code)});
    if (magnitude == top) magnitude = format.has_infinity() ? kInfinity : kNan;
    format.values[code | format.sign] = -magnitude;
    format.values[code] = magnitude;
  }
  if (format.overflow) format.values[format.nan] = kNan;
  std::ranges::sort(format.ladder, {}, &Format::Step::magnitude);
  return format;
}

const Format& format_of(DType dtype) {
  using enum DType;
  static const std::array formats{
      make_format(F8E4M3FN, {.sign = 0x80, .nan = 0x7F, .overflow = 0x7F}),
      make_format(F8E4M3, {.sign = 0x80, .nan = 0x7F, .overflow = 0x7F}),
      make_format(F8E5M2, {.sign = 0x80, .nan = 0x7E, .overflow = 0x7C}),
      make_format(F8E8M0, {.sign = 0, .nan = 0xFF, .overflow = 0xFF}),
      make_format(HiF8, {.sign = 0x80, .nan = 0x80, .overflow = 0x6F}),
      make_format(F4E2M1x2, {.sign = 0x8, .nan = 0}),
      make_format(F4E1M2x2, {.sign = 0x8, .nan = 0}),
  };
  return formats[index_of(dtype) - index_of(F8E4M3FN)];
}

}  // namespace

double decode_narrow(DType dtype, uint8_t code) {
  return format_of(dtype).values[is_packed(dtype) ? code & 0xF : code];
}

uint8_t encode_narrow(DType dtype, double value, Rounding rounding) {
  const Format& format = format_of(dtype);
  const bool negative = std::signbit(value);
  if (std::isnan(value) || (value < 0 && format.sign == 0)) return format.nan;
  const double magnitude = std::abs(value);
  const auto above = std::clamp(std::ranges::upper_bound(format.ladder, magnitude, {}, &Format::Step::magnitude),
                                format.ladder.begin() + 1, format.ladder.end() - 1);
  const auto below = above - 1;
  // Write the position between the two steps as a whole number and a fraction, so that round_to_integral can round it.
  // Past the ladder's end the fraction counts as nearly 1.
  const double fraction = std::clamp((magnitude - below->magnitude) / (above->magnitude - below->magnitude), 0.0, 1.0);
  const double coarse = fraction == 0 || fraction == 0.5 ? fraction : fraction < 0.5 ? 0.25 : 0.75;
  const double whole = below->code & 1;
  const bool reaches_top = std::isinf(value) || (!format.overflow && fraction == 1);
  const bool away = reaches_top || std::abs(round_to_integral(std::copysign(whole + coarse, value), rounding)) > whole;
  const uint8_t code = (away ? above : below)->code;
  // HiF8 has no negative zero, and a NaN is always the positive one.
  const bool takes_sign = negative && !std::isnan(format.values[code | format.sign]);
  return takes_sign ? code | format.sign : code;
}

Rounding hybrid_rounding(Scalar value) {
  const double magnitude = std::abs(value.real());
  if (!std::isfinite(magnitude) || magnitude == 0) return Rounding::NearestAway;
  const int exponent = std::ilogb(magnitude);
  if (std::abs(exponent) <= 3 || exponent < -23 || exponent > 15) return Rounding::NearestAway;
  const bool is_single = value.dtype == DType::F32;
  const int kept = std::abs(exponent) <= 7 ? 2 : std::abs(exponent) <= 15 ? 1 : exponent == -23 ? -1 : 0;
  const double steps = std::ldexp(magnitude, kept - exponent);
  const double cut = std::floor(std::ldexp(steps - std::floor(steps), is_single ? 14 : 2));
  const uint64_t threshold = is_single ? value.bits & 0x3FFF : (value.bits & 1) << 1 | 1;
  if (cut < static_cast<double>(threshold)) return Rounding::Trunc;
  return value.real() > 0 ? Rounding::Ceil : Rounding::Floor;
}

uint8_t narrow_extreme(DType dtype, bool least) {
  const Format& format = format_of(dtype);
  if (least && format.sign == 0) return format.ladder.front().code;
  const uint8_t code = format.ladder.end()[format.overflow == format.nan ? -2 : -1].code;
  return least ? code | format.sign : code;
}

}  // namespace ptosim::isa
