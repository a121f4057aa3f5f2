// The vector loops for matrix products. Each sum has a lane to itself, so the size of a block does not affect the
// result.
#pragma once

#include "isa/simd/vectors.hpp"

namespace ptosim::isa::simd {

/// Accumulates a block of sums, Rows rows by Count values, which stays in registers meanwhile.
template <bool MayFuse, typename Element, typename Value, int Rows, int Count>
static void accumulate_block(std::byte* sums, int64_t pitch, Source left, Source right, int64_t depth) {
  Value block[Rows][Count];
#pragma GCC unroll 16
  for (int i = 0; i < Rows * Count; ++i)
    block[i / Count][i % Count] = load<Value>(sums + i / Count * pitch + i % Count * sizeof(Value));
  for (int64_t k = 0; k < depth; ++k) {
    Value factors[Count];
    for (int j = 0; j < Count; ++j) factors[j] = load<Value>(right.data + k * right.pitch + j * sizeof(Value));
#pragma GCC unroll 8
    for (int i = 0; i < Rows; ++i) {
      const auto factor = splat<Value>(load<Element>(left.data + i * left.pitch + k * sizeof(Element)));
      for (int j = 0; j < Count; ++j) block[i][j] = multiply_add<MayFuse>(factor, factors[j], block[i][j]);
    }
  }
#pragma GCC unroll 16
  for (int i = 0; i < Rows * Count; ++i)
    store(sums + i / Count * pitch + i % Count * sizeof(Value), block[i / Count][i % Count]);
}

/// Takes Count values of each row at a time from `col` on, and returns the first column that is left over.
template <bool MayFuse, typename Element, typename Value, int Count>
static int64_t accumulate_columns(const Target& sums, const Source& left, const Source& right, int64_t depth,
                                  int64_t col) {
  constexpr int kRows = kVectorBytes == 16 ? 4 : 6;
  constexpr int64_t kBytes = Count * sizeof(Value);
  for (; col + kBytes / kFloatBytes <= sums.cols; col += kBytes / kFloatBytes) {
    int64_t row = 0;
    const auto take_rows = [&]<int Rows>() {
      for (; row + Rows <= sums.rows; row += Rows) {
        accumulate_block<MayFuse, Element, Value, Rows, Count>(sums.data + row * sums.pitch + col * kFloatBytes,
                                                               sums.pitch, {left.data + row * left.pitch, left.pitch},
                                                               {right.data + col * kFloatBytes, right.pitch}, depth);
      }
    };
    take_rows.template operator()<kRows>();
    take_rows.template operator()<2>();
    take_rows.template operator()<1>();
  }
  return col;
}

template <bool MayFuse, typename Element, typename Vector>
static void accumulate_as(const Target& sums, const Source& left, const Source& right, int64_t depth) {
  int64_t col = accumulate_columns<MayFuse, Element, Vector, 2>(sums, left, right, depth, 0);
  col = accumulate_columns<MayFuse, Element, Vector, 1>(sums, left, right, depth, col);
  accumulate_columns<MayFuse, Element, Element, 1>(sums, left, right, depth, col);
}

static void accumulate(Product product, const Target& sums, const Source& left, const Source& right, int64_t depth) {
  switch (product) {
    case Product::Rounded: return accumulate_as<false, float, Floats>(sums, left, right, depth);
    case Product::Exact: return accumulate_as<true, float, Floats>(sums, left, right, depth);
    case Product::Integer: return accumulate_as<false, uint32_t, Words>(sums, left, right, depth);
  }
}

}  // namespace ptosim::isa::simd
