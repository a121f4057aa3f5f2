// The vector loops for functions of one float, which are worked out in f64 and rounded once.
#pragma once

#include "isa/simd/elementary.hpp"
#include "isa/simd/vectors.hpp"

namespace ptosim::isa::simd {

static Doubles widened(FewFloats x) {
  // For __builtin_convertvector, GCC would convert a wide vector in two halves.
#if defined(__AVX512F__)
  return _mm512_maskz_cvtps_pd(0xFF, x);
#elif defined(__AVX2__)
  return _mm256_cvtps_pd(x);
#else
  return __builtin_convertvector(x, Doubles);
#endif
}

static Doubles magnitude_of(Doubles x) { return __builtin_bit_cast(Doubles, __builtin_bit_cast(Longs, x) << 1 >> 1); }

static FewFloats shortened(Doubles x, bool to_odd) {
  const FewFloats nearest = __builtin_convertvector(x, FewFloats);
  if (!to_odd) return canonical(nearest);
  // A comparison gives -1 where it holds.
  const FewInts went_up = __builtin_convertvector(magnitude_of(widened(nearest)) > magnitude_of(x), FewInts);
  const FewInts inexact = __builtin_convertvector(widened(nearest) != x, FewInts);
  return canonical(__builtin_bit_cast(FewFloats, (__builtin_bit_cast(FewInts, nearest) + went_up) | (inexact & 1)));
}

/// Applies `function`, which replaces Count vectors of doubles in place, to one batch of floats.
template <int Count, typename Function>
static void apply_to_batch(std::byte* to, const std::byte* from, bool to_odd, Function function) {
  Doubles values[Count];
  for (int i = 0; i < Count; ++i) values[i] = widened(load<FewFloats>(from + i * sizeof(FewFloats)));
  function(values);
  for (int i = 0; i < Count; ++i) store(to + i * sizeof(FewFloats), shortened(values[i], to_odd));
}

template <int Count, typename Function>
static void apply_in_batches(const Target& target, const Source& source, bool to_odd, Function function) {
  for_each_batch<Count * kLanes / 2, kFloatBytes, kFloatBytes>(
      target, source, [&](std::byte* to, const std::byte* from) { apply_to_batch<Count>(to, from, to_odd, function); });
}

// Each step of a series waits for the one before, so it takes several series to keep the multipliers busy.
constexpr int kSeries = 6;

/// Computes exp with a shorter series than `exponentials` has, whose relative error is at most 2^-41. If every number
/// within twice that error of the result rounds to the same float, the accurate result does too. Otherwise, for about
/// one input in 30,000, the function writes nothing and returns false.
template <bool ToOdd>
static bool try_quick_exponentials(std::byte* to, const std::byte* from) {
  constexpr double kMargin = 0x1p-40;
  constexpr double kInverseFactorials[]{1.0 / 362880, 1.0 / 40320, 1.0 / 5040, 1.0 / 720, 1.0 / 120,
                                        1.0 / 24,     1.0 / 6,     0.5,        1,         1};
  Doubles r[kSeries];
  Doubles series[kSeries];
  Longs exponent[kSeries];
  for (int i = 0; i < kSeries; ++i) {
    const Doubles x =
        widened(bounded(load<FewFloats>(from + i * sizeof(FewFloats)), splat<FewFloats>(float{kBeyondFloat})));
    const Doubles shifted = multiply_add<true>(x, splat<Doubles>(std::numbers::log2e), splat<Doubles>(kRounder));
    r[i] = multiply_add<true>(shifted - kRounder, splat<Doubles>(-std::numbers::ln2), x);
    exponent[i] = __builtin_bit_cast(Longs, shifted) << 52;
    series[i] = splat<Doubles>(1.0 / 3628800);
  }
#pragma GCC unroll 10
  for (const double factor : kInverseFactorials) {
    for (int i = 0; i < kSeries; ++i) series[i] = multiply_add<true>(series[i], r[i], splat<Doubles>(factor));
  }
  const auto round = [](Doubles x) { return ToOdd ? shortened(x, true) : __builtin_convertvector(x, FewFloats); };
  FewFloats results[kSeries];
  FewInts differ{};
  for (int i = 0; i < kSeries; ++i) {
    const Doubles value = series[i] * __builtin_bit_cast(Doubles, exponent[i] + (uint64_t{1023} << 52));
    results[i] = round(value * (1 - kMargin));
    differ |= results[i] != round(value * (1 + kMargin));
  }
  const FewInts none{};
  if (__builtin_memcmp(&differ, &none, sizeof(none)) != 0) return false;
  for (int i = 0; i < kSeries; ++i) store(to + i * sizeof(FewFloats), results[i]);
  return true;
}

template <bool ToOdd>
static void apply_exponential(const Target& target, const Source& source) {
  for_each_batch<kSeries * kLanes / 2, kFloatBytes, kFloatBytes>(
      target, source, [](std::byte* to, const std::byte* from) {
        if (!try_quick_exponentials<ToOdd>(to, from))
          apply_to_batch<kSeries>(to, from, ToOdd, [](Doubles* x) { exponentials<Longs, kSeries>(x); });
      });
}

static Doubles root_of(Doubles x) {
  for (int i = 0; i < kLanes / 2; ++i) x[i] = __builtin_sqrt(x[i]);
  return x;
}

static void apply(Unary unary, const Target& target, const Source& source, bool to_odd) {
  const auto each = [&](auto function) {
    apply_in_batches<1>(target, source, to_odd, [&](Doubles* x) { *x = function(*x); });
  };
  switch (unary) {
    case Unary::Absolute: return each([](Doubles x) { return magnitude_of(x); });
    case Unary::Root: return each([](Doubles x) { return root_of(x); });
    case Unary::Reciprocal: return each([](Doubles x) { return 1 / x; });
    case Unary::InverseRoot: return each([](Doubles x) { return 1 / root_of(x); });
    case Unary::Exponential: return (to_odd ? apply_exponential<true> : apply_exponential<false>)(target, source);
    case Unary::Logarithm:
      return apply_in_batches<kSeries>(target, source, to_odd, [](Doubles* x) { logarithms<Longs, kSeries>(x); });
  }
}

static void shorten(const Target& target, const Source& source, bool to_odd) {
  for_each_batch<kLanes / 2, kFloatBytes, sizeof(double)>(
      target, source, [&](std::byte* to, const std::byte* from) { store(to, shortened(load<Doubles>(from), to_odd)); });
}

}  // namespace ptosim::isa::simd
