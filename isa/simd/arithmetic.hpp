// The vector loops for element-wise arithmetic on floats, and for folding each row into one value.
#pragma once

#include "isa/simd/fold_order.hpp"
#include "isa/simd/vectors.hpp"

namespace ptosim::isa::simd {

/// Calls `body` with the function that `binary` names. That function takes vectors and single floats alike.
template <typename Body>
static void with_function(Binary binary, Body body) {
  switch (binary) {
    case Binary::Add: return body([](auto a, auto b) { return a + b; });
    case Binary::Subtract: return body([](auto a, auto b) { return a - b; });
    case Binary::Multiply: return body([](auto a, auto b) { return a * b; });
    case Binary::Divide: return body([](auto a, auto b) { return a / b; });
    case Binary::Maximum: return body([](auto a, auto b) { return is_nan(a) ? a : (a > b ? a : b); });
    case Binary::Minimum: return body([](auto a, auto b) { return is_nan(a) ? a : (a < b ? a : b); });
    // The sum of two zeros is negative only if both are.
    case Binary::SignedMaximum:
      return body([](auto a, auto b) { return is_nan(a) ? a : (a > b ? a : (a == b ? (a == 0 ? a + b : a) : b)); });
    case Binary::SignedMinimum:
      return body([](auto a, auto b) { return is_nan(a) ? a : (a < b ? a : (a == b ? (a == 0 ? -(-a - b) : a) : b)); });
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

/// A vector of this many bytes of floats. g++ drops the attribute from an alias that depends on a template's argument.
template <int Bytes>
struct FloatsOf {
  typedef float Type __attribute__((vector_size(Bytes)));  // NOLINT(modernize-use-using)
};

/// Folds `Count` floats in registers, in the order of fold_step. `Count` is a power of two.
template <int Count, typename Function>
static float fold_in_registers(const std::byte* values, Function function) {
  if constexpr (Count == 2) {
    return function(load<float>(values), load<float>(values + kFloatBytes));
  } else {
    constexpr int kHalfBytes = Count / 2 * kFloatBytes;
    using Half = typename FloatsOf<kHalfBytes>::Type;
    const Half folded = function(load<Half>(values), load<Half>(values + kHalfBytes));
    return fold_in_registers<Count / 2>(reinterpret_cast<const std::byte*>(&folded), function);
  }
}

static void fold(Binary binary, const Target& target, const Source& source, int64_t cols, std::byte* spare) {
  with_function(binary, [&](auto function) {
    for (int64_t row = 0; row < target.rows; ++row) {
      const std::byte* values = source.data + row * source.pitch;
      int64_t width = cols;
      for (; width > 1 && width != kLanes; width = fold_step(width).right, values = spare) {
        const auto [count, right] = fold_step(width);
        combine_row<false, false>(spare, values, values + right * kFloatBytes, count, function);
        if (width % 2 != 0) store(spare + count * kFloatBytes, load<float>(values + count * kFloatBytes));
      }
      store(target.data + row * target.pitch,
            canonical(width == kLanes ? fold_in_registers<kLanes>(values, function) : load<float>(values)));
    }
  });
}

static void add_pairs(std::byte* to, const std::byte* from, int64_t count) {
  for (int64_t i = 0; i < count; ++i)
    store(to + i * kFloatBytes,
          load<float>(from + 2 * i * kFloatBytes) + load<float>(from + (2 * i + 1) * kFloatBytes));
}

}  // namespace ptosim::isa::simd
