// The vector loops that convert between f32 and the 16-bit floats, f16 and bf16.
#pragma once

#include "isa/simd/elementary.hpp"
#include "isa/simd/vectors.hpp"

namespace ptosim::isa::simd {

constexpr int kHalfBytes = 2;
constexpr int32_t kFloatInfinity = 0x7F80'0000;
constexpr int32_t kLeastNormalHalf = 113 << 23;  // As the bits of an f32.
constexpr int32_t kHalfRebias = 112 << 23;

static Floats from_f16(Halves halves) {
#if defined(__AVX512F__)
  return _mm512_maskz_cvtph_ps(0xFFFF, __builtin_bit_cast(__m256i, halves));
#elif defined(__AVX2__)
  return _mm256_cvtph_ps(__builtin_bit_cast(__m128i, halves));
#else
  const Ints bits = __builtin_convertvector(halves, Ints);
  const Ints moved = ((bits & 0x7FFF) << 13) + kHalfRebias;
  // A subnormal gets the leading one of the least normal value, which is then taken away.
  const Ints small = __builtin_bit_cast(Ints, __builtin_bit_cast(Floats, moved + (1 << 23)) - 0x1p-14F);
  const Ints finite = moved < kLeastNormalHalf ? small : moved;
  return __builtin_bit_cast(Floats, ((bits & 0x7C00) == 0x7C00 ? moved | kFloatInfinity : finite) | (bits >> 15 << 31));
#endif
}

static void widen(DType from, const Target& target, const Source& source) {
  const auto each = [&](auto function) {
    for_each_batch<kLanes, kFloatBytes, kHalfBytes>(target, source, [&](std::byte* to, const std::byte* halves) {
      store(to, canonical(function(load<Halves>(halves))));
    });
  };
  if (from == DType::F16) return each([](Halves x) { return from_f16(x); });
  each([](Halves x) { return __builtin_bit_cast(Floats, __builtin_convertvector(x, Words) << 16); });
}

/// Rounds away the low `count` bits of a magnitude. `negative` is -1 in the lanes of negative values, and 0 elsewhere.
template <typename Count>
static Ints rounded(Ints magnitude, Count count, Ints negative, Rounding rounding) {
  const Ints low = (splat<Ints>(1) << count) - 1;
  const Ints even = ((magnitude >> count) & 1) - 1;
  switch (rounding) {
    case Rounding::NearestEven: return (magnitude + (low >> 1) + 1 + even) >> count;
    case Rounding::NearestAway: return (magnitude + (low >> 1) + 1) >> count;
    case Rounding::Floor: return (magnitude + (low & negative)) >> count;
    case Rounding::Ceil: return (magnitude + (low & ~negative)) >> count;
    case Rounding::Odd: return (magnitude + (low & even)) >> count;
    case Rounding::Trunc: break;
  }
  return magnitude >> count;
}

/// Each NaN in `x` must be the canonical NaN. The same holds for to_f16.
static Halves to_bf16(Floats x, Rounding rounding) {
  const Ints bits = __builtin_bit_cast(Ints, x);
  return __builtin_convertvector(rounded(bits & INT32_MAX, 16, bits >> 31, rounding) | (bits >> 31 << 15), Halves);
}

static Halves to_f16(Floats x, Rounding rounding) {
#if defined(__AVX512F__)
  if (rounding == Rounding::NearestEven)
    return __builtin_bit_cast(Halves, _mm512_maskz_cvtps_ph(0xFFFF, x, _MM_FROUND_TO_NEAREST_INT));
#elif defined(__AVX2__)
  if (rounding == Rounding::NearestEven)
    return __builtin_bit_cast(Halves, _mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
#endif
  constexpr int32_t kBelowOverflow = 0x477F'FFFF;  // It rounds as every greater finite value does.
  constexpr int32_t kLeastExponent = 101;          // Below it, only whether a value is zero affects the result.
  const Ints bits = __builtin_bit_cast(Ints, x);
  const Ints magnitude = bits & INT32_MAX;
  const Ints exponent = magnitude >> 23;
  const Ints is_normal = magnitude >= kLeastNormalHalf;
  const Ints normal = (magnitude > kBelowOverflow ? splat<Ints>(kBelowOverflow) : magnitude) - kHalfRebias;
  const Ints small = (magnitude & 0x7F'FFFF) | ((exponent != 0) & (1 << 23));
  const Ints dropped = 126 - (exponent < kLeastExponent ? splat<Ints>(kLeastExponent) : exponent);
  const Ints finite = rounded(is_normal ? normal : small, is_normal ? splat<Ints>(13) : dropped, bits >> 31, rounding);
  const Ints result = magnitude >= kFloatInfinity ? (magnitude >> 13) & 0x7FFF : finite;
  return __builtin_convertvector(result | (bits >> 31 << 15), Halves);
}

static void narrow(DType to, const Target& target, const Source& source, Rounding rounding, bool saturates) {
  if (to == DType::F32) {
    return for_each_batch<kLanes, kFloatBytes, kFloatBytes>(
        target, source, [](std::byte* result, const std::byte* from) { store(result, canonical(load<Floats>(from))); });
  }
  const auto each = [&](float greatest, auto function) {
    const auto bound = splat<Floats>(saturates ? greatest : __builtin_inff());
    for_each_batch<kLanes, kHalfBytes, kFloatBytes>(target, source, [&](std::byte* result, const std::byte* from) {
      store(result, function(canonical(bounded(load<Floats>(from), bound))));
    });
  };
  if (to == DType::F16) return each(0x1.FFCp15F, [rounding](Floats x) { return to_f16(x, rounding); });
  each(0x1.FEp127F, [rounding](Floats x) { return to_bf16(x, rounding); });
}

}  // namespace ptosim::isa::simd
