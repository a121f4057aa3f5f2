// Element-wise arithmetic, and the folds of rows.
#pragma once

#include "isa/ops/elementary.hpp"
#include "isa/simd/vectors.hpp"

namespace ptosim::isa::simd {

/// The function that `body` gets takes vectors and single floats alike.
template <typename Body>
static void with_function(Binary binary, Body body) {
  switch (binary) {
    case Binary::Add: return body([](auto a, auto b) { return a + b; });
    case Binary::Subtract: return body([](auto a, auto b) { return a - b; });
    case Binary::Multiply: return body([](auto a, auto b) { return a * b; });
    case Binary::Divide: return body([](auto a, auto b) { return a / b; });
    case Binary::Maximum: return body([](auto a, auto b) { return is_nan(a) ? a : (a > b ? a : b); });
    case Binary::Minimum: return body([](auto a, auto b) { return is_nan(a) ? a : (a < b ? a : b); });
  }
}

template <typename Value, bool Uniform>
static Value operand_at(const std::byte* row, float first, int64_t col) {
  return Uniform ? splat<Value>(first) : load<Value>(row + col * kFloatBytes);
}

template <bool UniformA, bool UniformB, typename Function>
static void combine_row(std::byte* to, const std::byte* a, const std::byte* b, int64_t cols, Function function) {
  const auto first_a = load<float>(a);
  const auto first_b = load<float>(b);
  const auto step = [&]<typename Value>(Value, int64_t col) {
    store(to + col * kFloatBytes, canonical(function(operand_at<Value, UniformA>(a, first_a, col),
                                                     operand_at<Value, UniformB>(b, first_b, col))));
  };
  int64_t col = 0;
  for (; col + kLanes <= cols; col += kLanes) step(Floats{}, col);
  for (; col < cols; ++col) step(float{}, col);
}

template <bool UniformA, bool UniformB, typename Function>
static void combine_rows(Target target, const Source a, const Source b, Function function) {
  const int64_t row_bytes = target.cols * kFloatBytes;
  if (target.pitch == row_bytes && is_gapless(a, row_bytes) && is_gapless(b, row_bytes))
    target = {target.data, 0, 1, target.rows * target.cols};
  for (int64_t row = 0; row < target.rows; ++row) {
    combine_row<UniformA, UniformB>(target.data + row * target.pitch, a.data + row * a.pitch, b.data + row * b.pitch,
                                    target.cols, function);
  }
}

static void combine(Binary binary, const Target& target, const Source& a, const Source& b) {
  with_function(binary, [&](auto function) {
    if (a.is_uniform && b.is_uniform) return combine_rows<true, true>(target, a, b, function);
    if (a.is_uniform) return combine_rows<true, false>(target, a, b, function);
    if (b.is_uniform) return combine_rows<false, true>(target, a, b, function);
    return combine_rows<false, false>(target, a, b, function);
  });
}

static void fold(Binary binary, const Target& target, const Source& source, int64_t cols, std::byte* spare) {
  with_function(binary, [&](auto function) {
    for (int64_t row = 0; row < target.rows; ++row) {
      const std::byte* values = source.data + row * source.pitch;
      for (int64_t width = cols; width > 1; width -= width / 2, values = spare) {
        const int64_t half = width / 2;
        combine_row<false, false>(spare, values, values + (width - half) * kFloatBytes, half, function);
        if (width % 2 != 0) store(spare + half * kFloatBytes, load<float>(values + half * kFloatBytes));
      }
      store(target.data + row * target.pitch, canonical(load<float>(values)));
    }
  });
}

static Doubles widened(FewFloats x) {
  // GCC converts these in two halves.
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

/// `function` replaces Count vectors at once.
template <int Count, typename Function>
static void apply_in_batches(const Target& target, const Source& source, bool to_odd, Function function) {
  const auto step = [&](std::byte* to, const std::byte* from) {
    Doubles values[Count];
    for (int i = 0; i < Count; ++i) values[i] = widened(load<FewFloats>(from + i * sizeof(FewFloats)));
    function(values);
    for (int i = 0; i < Count; ++i) store(to + i * sizeof(FewFloats), shortened(values[i], to_odd));
  };
  for_each_batch<Count * kLanes / 2, kFloatBytes, kFloatBytes>(target, source, step);
}

static Doubles root_of(Doubles x) {
  for (int i = 0; i < kLanes / 2; ++i) x[i] = __builtin_sqrt(x[i]);
  return x;
}

static void apply(Unary unary, const Target& target, const Source& source, bool to_odd) {
  // Each step of a series waits for the one before, so it takes several series to keep the multipliers busy.
  constexpr int kSeries = 8;
  const auto each = [&](auto function) {
    apply_in_batches<1>(target, source, to_odd, [&](Doubles* x) { *x = function(*x); });
  };
  switch (unary) {
    case Unary::Absolute: return each([](Doubles x) { return magnitude_of(x); });
    case Unary::Root: return each([](Doubles x) { return root_of(x); });
    case Unary::Reciprocal: return each([](Doubles x) { return 1 / x; });
    case Unary::InverseRoot: return each([](Doubles x) { return 1 / root_of(x); });
    case Unary::Exponential:
      return apply_in_batches<kSeries>(target, source, to_odd, [](Doubles* x) { exponentials<Longs, kSeries>(x); });
    case Unary::Logarithm:
      return apply_in_batches<kSeries>(target, source, to_odd, [](Doubles* x) { logarithms<Longs, kSeries>(x); });
  }
}

static void shorten(const Target& target, const Source& source, bool to_odd) {
  for_each_batch<kLanes / 2, kFloatBytes, sizeof(double)>(
      target, source, [&](std::byte* to, const std::byte* from) { store(to, shortened(load<Doubles>(from), to_odd)); });
}

}  // namespace ptosim::isa::simd
