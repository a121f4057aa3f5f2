// The functions of two lanes that tile ops and register ops share.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>

#include "isa/simd/loops.hpp"

namespace ptosim::isa {

/// An arithmetic operation on two lanes, which wraps around on integer overflow. kLoop is its SIMD loop for floats.
template <typename Function, simd::Binary Loop>
struct Wrapping {
  static constexpr simd::Binary kLoop = Loop;

  template <typename Lane>
  Lane operator()(Lane a, Lane b) const {
    using Bits = std::conditional_t<std::is_integral_v<Lane>, uint64_t, Lane>;
    return static_cast<Lane>(Function{}(static_cast<Bits>(a), static_cast<Bits>(b)));
  }
};

using Add = Wrapping<std::plus<>, simd::Binary::Add>;
using Subtract = Wrapping<std::minus<>, simd::Binary::Subtract>;
using Multiply = Wrapping<std::multiplies<>, simd::Binary::Multiply>;

/// The quotient of two lanes. Integer division truncates, and division by zero gives -1: all bits set.
struct Divide {
  static constexpr simd::Binary kLoop = simd::Binary::Divide;

  float operator()(float a, float b) const { return a / b; }
  int64_t operator()(int64_t a, int64_t b) const { return b == 0 ? -1 : b == -1 ? Multiply{}(a, b) : a / b; }
  uint64_t operator()(uint64_t a, uint64_t b) const { return b == 0 ? UINT64_MAX : a / b; }
};

/// The greater of two lanes, or a NaN if either is a NaN.
struct Maximum {
  static constexpr simd::Binary kLoop = simd::Binary::Maximum;

  template <typename Lane>
  Lane operator()(Lane a, Lane b) const {
    return a > b || std::isnan(a) ? a : b;
  }
};

/// The lesser of two lanes, or a NaN if either is a NaN.
struct Minimum {
  static constexpr simd::Binary kLoop = simd::Binary::Minimum;

  template <typename Lane>
  Lane operator()(Lane a, Lane b) const {
    return a < b || std::isnan(a) ? a : b;
  }
};

/// Returns how far a shift by `asked` moves the bits of a lane of this size. A count that is negative, or the width or
/// more, shifts every bit out. For 64-bit lanes only the count's low six bits matter.
constexpr int shift_count(int64_t bytes, uint64_t asked) {
  return static_cast<int>(bytes == 8 ? asked & 63 : std::min<uint64_t>(asked, 63));
}

/// A lane shifted to the left.
struct ShiftLeft {
  template <typename Lane>
  Lane operator()(Lane value, Lane count) const {
    return static_cast<Lane>(static_cast<uint64_t>(value) << shift_count(sizeof(Lane), count));
  }
};

/// A lane shifted to the right, which keeps the sign of a signed type.
struct ShiftRight {
  template <typename Lane>
  Lane operator()(Lane value, Lane count) const {
    using Wide = std::conditional_t<std::is_signed_v<Lane>, int64_t, uint64_t>;
    return static_cast<Lane>(Wide{value} >> shift_count(sizeof(Lane), count));
  }
};

}  // namespace ptosim::isa
