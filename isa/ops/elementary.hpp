// exp, log and pow to well within a float's precision. They are built from +, * and / alone, since those of Eigen
// and of libm vary with the host's instruction set.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

namespace ptosim::isa {

inline double exponential(double x) {
  constexpr double kBeyondFloat = 200;   // exp overflows or underflows every element type well before this.
  constexpr double kRounder = 0x1.8p52;  // Adding it leaves the nearest integer in the low mantissa bits.
  constexpr double kLn2High = 0x1.62e42feep-1;
  constexpr double kLn2Low = 0x1.a39ef35793c76p-33;
  constexpr int kTerms = 12;

  // exp(x) = 2^k * exp(r), with |r| at most ln(2) / 2.
  const double bounded = std::clamp(x, -kBeyondFloat, kBeyondFloat);
  const double shifted = bounded * std::numbers::log2e + kRounder;
  const double r = bounded - (shifted - kRounder) * kLn2High - (shifted - kRounder) * kLn2Low;
  double series = 1;
  for (int term = kTerms; term > 0; --term) series = series * r * (1.0 / term) + 1.0;
  return series * std::bit_cast<double>((std::bit_cast<uint64_t>(shifted) + 1023) << 52);
}

inline double logarithm(double x) {
  if (x == 0) return -std::numeric_limits<double>::infinity();
  if (x < 0) return std::numeric_limits<double>::quiet_NaN();
  if (!std::isfinite(x)) return x;
  constexpr int kLastPower = 23;

  // log(x) = k * ln(2) + 2 * atanh(s), with |s| below 0.172.
  int k = 0;
  std::frexp(x * (std::numbers::sqrt2 / 2), &k);
  const double m = std::ldexp(x, -k);
  const double s = (m - 1) / (m + 1);
  double series = 0;
  for (int power = kLastPower; power > 0; power -= 2) series = series * s * s + 1.0 / power;
  return k * std::numbers::ln2 + 2 * s * series;
}

/// With the special cases of C's pow.
inline double power(double base, double exponent) {
  if (exponent == 0 || base == 1 || (base == -1 && std::isinf(exponent))) return 1;
  if (base < 0 && std::isfinite(base) && std::floor(exponent) != exponent)
    return std::numeric_limits<double>::quiet_NaN();
  double magnitude = 1;
  if (std::floor(exponent) == exponent && exponent > 0 && exponent <= 64) {
    // These results can be exact, or exactly between two floats, which exp and log would miss.
    for (int i = 0; i < exponent; ++i) magnitude *= std::abs(base);
  } else {
    magnitude = exponential(exponent * logarithm(std::abs(base)));
  }
  return std::signbit(base) && std::abs(std::fmod(exponent, 2)) == 1 ? -magnitude : magnitude;
}

}  // namespace ptosim::isa
