// Arithmetic happens on dense arrays of a wide type: an op widens its sources, computes, and rounds once.
// Every source is read before the destination is written, so operands may overlap.
#pragma once

#include <Eigen/Core>

#include "isa/view.hpp"

namespace ptosim::isa {

template <typename Lane>
using Lanes = Eigen::Array<Lane, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Lane is float for f16, bf16 and f32, whose +, -, * and / it rounds correctly, and int64_t for the integers.
template <typename Lane>
Lanes<Lane> read(const View& view);
template <>
Lanes<float> read(const View& view);
template <>
Lanes<int64_t> read(const View& view);

/// Floats round to nearest even and every NaN becomes the positive quiet one; integers keep their low bits.
void write(const View& view, Lanes<float> values);
void write(const View& view, const Lanes<double>& values);
void write(const View& view, const Lanes<int64_t>& values);

/// Calls `body` with a value of the lane type for `dtype`.
template <typename Body>
void with_lane_type(DType dtype, Body body) {
  if (is_float(dtype)) return body(float{});
  return body(int64_t{});
}

// The binary operations that the element-wise, broadcast and reduction families share.
// Sources have at most 32 bits, so of the integer results only a product can overflow a lane.

struct Add {
  static auto apply(const auto& a, const auto& b) { return a + b; }
};

struct Subtract {
  static auto apply(const auto& a, const auto& b) { return a - b; }
};

struct Multiply {
  template <typename A>
  static auto apply(const A& a, const auto& b) {
    if constexpr (std::is_integral_v<typename A::Scalar>) {
      return (a.template cast<uint64_t>() * b.template cast<uint64_t>()).template cast<int64_t>();
    } else {
      return a * b;
    }
  }
};

/// Integer division truncates, and by zero gives -1: all bits set.
struct Divide {
  template <typename A>
  static auto apply(const A& a, const auto& b) {
    if constexpr (std::is_integral_v<typename A::Scalar>) {
      return a.binaryExpr(b, [](int64_t x, int64_t y) { return y == 0 ? -1 : x / y; });
    } else {
      return a / b;
    }
  }
};

// Eigen's own max and min treat NaN differently from one instruction set to the next. These pass it on.
struct Maximum {
  static auto apply(const auto& a, const auto& b) {
    return a.binaryExpr(b, [](auto x, auto y) { return x > y || std::isnan(x) ? x : y; });
  }
};

struct Minimum {
  static auto apply(const auto& a, const auto& b) {
    return a.binaryExpr(b, [](auto x, auto y) { return x < y || std::isnan(x) ? x : y; });
  }
};

}  // namespace ptosim::isa
