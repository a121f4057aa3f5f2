// Single values of any element type, and the one place where they are rounded.
#pragma once

#include <cstddef>
#include <string>

#include "isa/types/dtype.hpp"

namespace ptosim::isa {

/// A rounding mode. Odd picks the neighbour whose last bit is set, unless the value is exact.
enum class Rounding : uint8_t { NearestEven, NearestAway, Floor, Ceil, Trunc, Odd };

/// One value of any element type, stored as its bits. For a packed type it is one element, in the low four bits.
struct Scalar {
  DType dtype = DType::I64;
  uint64_t bits = 0;  // The low size_of(dtype) bytes; the rest are zero.

  /// Converts an integer to `dtype`. An integer type keeps the low bits, and a float type rounds once.
  static Scalar from_integer(DType dtype, int64_t value, Rounding rounding = Rounding::NearestEven);
  /// Converts a real number to `dtype`. An integer type saturates and takes NaN as zero. In a float type, every NaN
  /// becomes the positive quiet NaN.
  static Scalar from_real(DType dtype, double value, Rounding rounding = Rounding::NearestEven);
  /// Like from_real, but a float type also saturates, at its greatest finite value.
  static Scalar saturated(DType dtype, double value, Rounding rounding = Rounding::NearestEven);
  /// The least and greatest values, which for a float type are the infinities if it has them.
  static Scalar lowest(DType dtype);
  static Scalar highest(DType dtype);

  static Scalar load(DType dtype, const std::byte* source);
  void store(std::byte* target) const;

  /// Converts as C++ does: a float loses its fraction on the way to an integer type.
  Scalar as(DType target) const;
  /// Returns the value of an integer type. A u64 above the range of int64_t keeps its bits.
  int64_t integer() const;
  double real() const;
  std::string to_string() const;

  bool operator==(const Scalar&) const = default;
};

double round_to_integral(double value, Rounding rounding);

}  // namespace ptosim::isa
