// The functions exp, log and pow, to well within a float's precision. They are built from +, * and / alone, since those
// of Eigen and of libm vary with the host's instruction set. The templates take doubles or vectors of them, with `Bits`
// as the unsigned integers of the same shape; they are static for the reason given in isa/simd/vectors.hpp.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

namespace ptosim::isa {

/// Adding this to a double leaves the nearest integer in the low bits of the mantissa.
inline constexpr double kRounder = 0x1.8p52;
/// exp overflows or underflows every element type well before its argument has this magnitude.
inline constexpr double kBeyondFloat = 200;

/// Clamps x to [-bound, bound]. A NaN stays a NaN.
template <typename Real>
static Real bounded(Real x, Real bound) {
  const Real below = bound < x ? bound : x;
  return -bound > below ? -bound : below;
}

/// Replaces each of the Count values at `x` with its exponential.
template <typename Bits, int Count, typename Real>
[[gnu::always_inline]] static inline void exponentials(Real* x) {
  constexpr double kLn2High = 0x1.62e42feep-1;
  constexpr double kLn2Low = 0x1.a39ef35793c76p-33;
  constexpr int kTerms = 12;

  // exp(x) = 2^k * exp(r), with |r| at most ln(2) / 2.
  Real r[Count];
  Real series[Count];
  for (int i = 0; i < Count; ++i) {
    const Real near = bounded(x[i], Real{} + kBeyondFloat);
    const Real shifted = near * std::numbers::log2e + kRounder;
    r[i] = near - (shifted - kRounder) * kLn2High - (shifted - kRounder) * kLn2Low;
    x[i] = __builtin_bit_cast(Real, (__builtin_bit_cast(Bits, shifted) + 1023) << 52);
    series[i] = Real{} + 1;
  }
#pragma GCC unroll 12
  for (int term = kTerms; term > 0; --term) {
    for (int i = 0; i < Count; ++i) series[i] = series[i] * r[i] * (1.0 / term) + 1.0;
  }
  for (int i = 0; i < Count; ++i) x[i] = series[i] * x[i];
}

/// Replaces each of the Count values at `x` with its natural logarithm. None may be a subnormal double.
template <typename Bits, int Count, typename Real>
[[gnu::always_inline]] static inline void logarithms(Real* x) {
  constexpr int kLastPower = 23;

  // log(x) = k * ln(2) + 2 * atanh(s), with |s| below 0.172.
  Real k[Count];
  Real s[Count];
  Real series[Count];
  for (int i = 0; i < Count; ++i) {
    const Bits exponent = (__builtin_bit_cast(Bits, x[i] * (std::numbers::sqrt2 / 2)) >> 52) - 1022;
    const Real m = __builtin_bit_cast(Real, __builtin_bit_cast(Bits, x[i]) - (exponent << 52));
    k[i] = __builtin_bit_cast(Real, exponent + __builtin_bit_cast(uint64_t, kRounder)) - kRounder;
    s[i] = (m - 1) / (m + 1);
    series[i] = Real{};
  }
#pragma GCC unroll 12
  for (int power = kLastPower; power > 0; power -= 2) {
    for (int i = 0; i < Count; ++i) series[i] = series[i] * s[i] * s[i] + 1.0 / power;
  }
  const Real infinity = Real{} + __builtin_inf();
  for (int i = 0; i < Count; ++i) {
    const Real positive = x[i] < infinity ? k[i] * std::numbers::ln2 + 2 * s[i] * series[i] : x[i];
    const Real otherwise = x[i] == 0 ? -infinity : Real{} + __builtin_nan("");
    x[i] = x[i] > 0 ? positive : otherwise;
  }
}

inline double exponential(double x) {
  exponentials<uint64_t, 1>(&x);
  return x;
}

inline double logarithm(double x) {
  logarithms<uint64_t, 1>(&x);
  return x;
}

/// Returns base to the power of exponent, with the special cases of C's pow.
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
