// The vector types of the instruction set that this file is compiled for, and the helpers that all loops share.
// Every function of a build must be static: if two builds shared a function, the linker would keep one copy for both.
// For the same reason, nothing here calls an inline function of the standard library.
#pragma once

#include "isa/simd/loops.hpp"

#ifdef __AVX2__
#include <immintrin.h>
#endif

namespace ptosim::isa::simd {

#if defined(__AVX512F__)
constexpr int kVectorBytes = 64;
#elif defined(__AVX2__)
constexpr int kVectorBytes = 32;
#else
constexpr int kVectorBytes = 16;
#endif
constexpr int kFloatBytes = 4;
constexpr int kLanes = kVectorBytes / kFloatBytes;

using Floats [[gnu::vector_size(kVectorBytes)]] = float;
using Words [[gnu::vector_size(kVectorBytes)]] = uint32_t;
using Ints [[gnu::vector_size(kVectorBytes)]] = int32_t;
using Halves [[gnu::vector_size(kVectorBytes / 2)]] = uint16_t;
// The next four types have kLanes / 2 lanes.
using Doubles [[gnu::vector_size(kVectorBytes)]] = double;
using Longs [[gnu::vector_size(kVectorBytes)]] = uint64_t;
using FewFloats [[gnu::vector_size(kVectorBytes / 2)]] = float;
using FewInts [[gnu::vector_size(kVectorBytes / 2)]] = int32_t;

template <typename Value>
static Value load(const std::byte* from) {
  Value value;
  __builtin_memcpy(&value, from, sizeof(value));
  return value;
}

template <typename Value>
static void store(std::byte* to, const Value& value) {
  __builtin_memcpy(to, &value, sizeof(value));
}

/// Puts the value in every lane. Subtracting zero changes no value, not even the sign of a zero.
template <typename Vector, typename Element>
static Vector splat(Element value) {
  return value - Vector{};
}

template <typename Vector>
static auto is_nan(Vector x) {
  const Vector same = x;
  return x != same;
}

/// Replaces each NaN with the positive quiet NaN. Hosts disagree on the sign and payload of the NaNs that they make.
template <typename Vector>
static Vector canonical(Vector x) {
  return is_nan(x) ? splat<Vector>(__builtin_nanf("")) : x;
}

/// Returns sum + a * b. Only some builds can fuse the two, so set MayFuse only where the result is the same either way.
template <bool MayFuse, typename Value>
static Value multiply_add(Value a, Value b, Value sum) {
#if defined(__AVX512F__)
  if constexpr (MayFuse && __is_same(Value, Floats)) return _mm512_fmadd_ps(a, b, sum);
  if constexpr (MayFuse && __is_same(Value, Doubles)) return _mm512_fmadd_pd(a, b, sum);
#elif defined(__AVX2__)
  if constexpr (MayFuse && __is_same(Value, Floats)) return _mm256_fmadd_ps(a, b, sum);
  if constexpr (MayFuse && __is_same(Value, Doubles)) return _mm256_fmadd_pd(a, b, sum);
#endif
  return sum + a * b;
}

/// Whether the rows lie back to back, and can be taken as one.
static inline bool is_gapless(const Source& source, int64_t row_bytes) {
  return source.pitch == (source.is_uniform ? 0 : row_bytes);
}

/// Calls `step(to, from)` for each Count elements of each row. The last batch of a row may be padded with zeros.
template <int Count, int ToBytes, int FromBytes, typename Step>
static void for_each_batch(Target target, const Source source, Step step) {
  if (target.pitch == target.cols * ToBytes && is_gapless(source, target.cols * FromBytes))
    target = {target.data, 0, 1, target.rows * target.cols};
  for (int64_t row = 0; row < target.rows; ++row) {
    std::byte* to = target.data + row * target.pitch;
    const std::byte* from = source.data + row * source.pitch;
    int64_t col = 0;
    for (; col + Count <= target.cols; col += Count) step(to + col * ToBytes, from + col * FromBytes);
    if (col == target.cols) continue;
    std::byte padded[Count * FromBytes]{};
    std::byte results[Count * ToBytes];
    __builtin_memcpy(padded, from + col * FromBytes, (target.cols - col) * FromBytes);
    step(results, padded);
    __builtin_memcpy(to + col * ToBytes, results, (target.cols - col) * ToBytes);
  }
}

}  // namespace ptosim::isa::simd
