// Element-wise arithmetic on dense arrays of a wide type, whose elements are called lanes. An op widens its sources,
// computes, and rounds once. Every source is read before the destination is written, so operands may overlap. The
// commonest arithmetic on floats takes the faster path in floats.hpp.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <functional>

#include "isa/ops/floats.hpp"
#include "isa/ops/lane_functions.hpp"

namespace ptosim::isa {

template <typename Lane>
using LaneArray = Eigen::Array<Lane, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// An Eigen array of lanes in recycled memory, which starts out uninitialised. Eigen's own arrays would allocate from
/// the heap.
template <typename Lane>
class Lanes : private RecycledBytes, public Eigen::Map<LaneArray<Lane>> {
  using Map = Eigen::Map<LaneArray<Lane>>;

 public:
  using Map::data;

  Lanes(int64_t rows, int64_t cols)
      : RecycledBytes(rows * cols * sizeof(Lane)), Map(reinterpret_cast<Lane*>(RecycledBytes::data()), rows, cols) {}
  template <typename Values, typename = std::enable_if_t<std::is_same_v<typename Values::Scalar, Lane>>>
  Lanes(const Eigen::DenseBase<Values>& values) : Lanes(values.rows(), values.cols()) {
    Map::operator=(values);
  }
  Lanes(const Lanes& other) : Lanes(static_cast<const Map&>(other)) {}
  Lanes(Lanes&&) noexcept = default;
  /// Copies the elements of an array that has the same shape.
  Lanes& operator=(const Lanes& other) {
    Map::operator=(other);
    return *this;
  }
};

/// Reads a view's elements as lanes. Lane is float for the float types up to f32, whose +, -, * and / it rounds
/// correctly, and int64_t for the integers. A packed type gives two lanes for each byte, side by side.
template <typename Lane>
Lanes<Lane> read(const View& view);
template <>
Lanes<float> read(const View& view);
template <>
Lanes<int64_t> read(const View& view);
template <>
Lanes<uint64_t> read(const View& view);

/// Writes lanes to a view. Floats round to nearest even, and every NaN becomes the positive quiet one. Integers keep
/// their low bits.
void write(const View& view, const Lanes<float>& values);
void write(const View& view, const Lanes<double>& values);
void write(const View& view, const Lanes<int64_t>& values);
void write(const View& view, const Lanes<uint64_t>& values);

template <typename Lane>
simd::Source source_of(const Lanes<Lane>& values) {
  return {reinterpret_cast<const std::byte*>(values.data()), values.cols() * int64_t{sizeof(Lane)}};
}

/// Calls `body` with a value of the lane type for `dtype`.
template <typename Body>
void with_lane_type(DType dtype, Body body) {
  if (is_float(dtype)) return body(float{});
  return body(int64_t{});
}

/// Like with_lane_type, for an op that compares or divides and so needs an unsigned lane for u64.
template <typename Body>
void with_ordered_lane_type(DType dtype, Body body) {
  if (dtype == DType::U64) return body(uint64_t{});
  return with_lane_type(dtype, body);
}

template <typename Lane>
Lane lane_of(Scalar value) {
  return std::is_integral_v<Lane> ? static_cast<Lane>(value.integer()) : static_cast<Lane>(value.real());
}

/// Rounds or wraps the values to `dtype`. This gives the intermediate result of an op that the library builds from two
/// instructions.
template <typename Lane>
Lanes<Lane> narrowed(DType dtype, Lanes<Lane> values) {
  if (dtype == DType::F32) return values;
  const TempMatrix staged(dtype, values.rows(), values.cols());
  write(*staged, values);
  return read<Lane>(*staged);
}

/// Reads operand `i` as lanes. A scalar is converted to dst's type, and repeated to fill dst's shape.
template <typename Lane>
Lanes<Lane> read_operand(const Call& call, std::size_t i) {
  if (!call.given_scalars[i]) return read<Lane>(call.views[i]);
  const View& dst = call.views[kDst];
  return Lanes<Lane>::Constant(dst.rows(), dst.cols(), lane_of<Lane>(call.scalar(i).as(dst.dtype())));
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
void combine_integers(const Call& call) {
  if (call.views[kDst].dtype() == DType::U64) return combine_as<uint64_t>(call, Function{});
  combine_as<int64_t>(call, Function{});
}

template <typename Function>
void combine(const Call& call) {
  if (has_simd_loops(call.views[kDst].dtype())) return combine_floats(call, Function::kLoop);
  combine_integers<Function>(call);
}

template <typename Function>
void combine_views(const View& dst, const View& a, const View& b) {
  if (has_simd_loops(dst.dtype())) return combine_floats(dst, Function::kLoop, a, b);
  if (dst.dtype() == DType::U64) return write(dst, zip(read<uint64_t>(a), read<uint64_t>(b), Function{}));
  write(dst, zip(read<int64_t>(a), read<int64_t>(b), Function{}));
}

/// Does the same as an architecture's vector unit.
template <typename Function>
void combine_views_on(Arch arch, const View& dst, const View& a, const View& b) {
  if (has_simd_loops(dst.dtype())) return combine_floats(dst, loop_on(arch, Function::kLoop), a, b);
  combine_views<Function>(dst, a, b);
}

/// Computes max(First(src0, src1), 0), with the first result rounded to dst's type.
template <typename First>
void combine_then_relu(const Call& call) {
  const View& dst = call.views[kDst];
  with_lane_type(dst.dtype(), [&]<typename Lane>(Lane) {
    const auto first = narrowed(dst.dtype(), zip(read<Lane>(call.views[1]), read<Lane>(call.views[2]), First{}));
    write(dst, Lanes<Lane>(first.unaryExpr([](Lane x) { return Maximum{}(x, Lane{}); })));
  });
}

/// Rounds each value to a whole number from `least` to `most`. A NaN gives zero.
Lanes<int64_t> whole_numbers(const Lanes<float>& values, int64_t least, int64_t most, Rounding rounding);

/// a * b + c for a dst of `dtype`. A3 rounds the product to that type first, and A5 does not.
Lanes<double> multiply_add(Arch arch, DType dtype, const Lanes<float>& a, const Lanes<float>& b, const Lanes<float>& c);

}  // namespace ptosim::isa
