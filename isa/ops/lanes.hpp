// Arithmetic happens on dense arrays of a wide type: an op widens its sources, computes, and rounds once.
// Every source is read before the destination is written, so operands may overlap.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <functional>

#include "isa/op.hpp"

namespace ptosim::isa {

template <typename Lane>
using Lanes = Eigen::Array<Lane, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Lane is float for the float types up to f32, whose +, -, * and / it rounds correctly, and int64_t for the integers.
/// A packed type gives two lanes for each byte, side by side.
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

/// The values as an element of `dtype` would hold them, for an op that the library builds from two instructions.
template <typename Lane>
Lanes<Lane> narrowed(DType dtype, Lanes<Lane> values) {
  if (dtype == DType::F32) return values;
  const Staged staged(dtype, values.rows(), values.cols());
  write(*staged, std::move(values));
  return read<Lane>(*staged);
}

/// An operand in the destination's shape: a tile as it is, and a scalar, in the tile's type, at every place.
template <typename Lane>
Lanes<Lane> read_operand(const Call& call, std::size_t i) {
  if (!call.given_scalars[i]) return read<Lane>(call.views[i]);
  const View& dst = call.views[kDst];
  return Lanes<Lane>::Constant(dst.rows(), dst.cols(), static_cast<Lane>(call.scalar(i).as(dst.dtype()).real()));
}

template <typename Lane, typename Function>
Lanes<Lane> zip(Lanes<Lane> a, const Lanes<Lane>& b, Function function) {
  std::transform(a.data(), a.data() + a.size(), b.data(), a.data(), function);
  return a;
}

/// Computes dst from operands 1 and 2, either of which may be a scalar.
template <typename Lane, typename Function>
void combine_as(const Call& call, Function function) {
  write(call.views[kDst], zip(read_operand<Lane>(call, 1), read_operand<Lane>(call, 2), function));
}

template <typename Function>
void combine(const Call& call) {
  with_lane_type(call.views[kDst].dtype(), [&]<typename Lane>(Lane) { combine_as<Lane>(call, Function{}); });
}

// The binary operations that several families share.
// Sources have at most 32 bits, so of the integer results only a product can overflow a lane.

using Add = std::plus<>;
using Subtract = std::minus<>;

struct Multiply {
  float operator()(float a, float b) const { return a * b; }
  int64_t operator()(int64_t a, int64_t b) const {
    return static_cast<int64_t>(static_cast<uint64_t>(a) * static_cast<uint64_t>(b));
  }
};

/// Integer division truncates, and by zero gives -1: all bits set.
struct Divide {
  float operator()(float a, float b) const { return a / b; }
  int64_t operator()(int64_t a, int64_t b) const { return b == 0 ? -1 : a / b; }
};

// These pass a NaN on, whichever side it is on.
struct Maximum {
  template <typename Lane>
  Lane operator()(Lane a, Lane b) const {
    return a > b || std::isnan(a) ? a : b;
  }
};

struct Minimum {
  template <typename Lane>
  Lane operator()(Lane a, Lane b) const {
    return a < b || std::isnan(a) ? a : b;
  }
};

}  // namespace ptosim::isa
