// Single values of any element type, and the one place where they are rounded.
#pragma once

#include <cstddef>
#include <string>

#include "isa/types/dtype.hpp"

namespace ptosim::isa {

enum class Rounding : uint8_t { NearestEven, NearestAway, Floor, Ceil, Trunc, Odd };

/// Of a packed type it holds one element, in the low four bits.
struct Scalar {
  DType dtype = DType::I64;
  uint64_t bits = 0;  // The low size_of(dtype) bytes; the rest are zero.

  /// An integer type keeps the low bits; a float type rounds once.
  static Scalar from_integer(DType dtype, int64_t value, Rounding rounding = Rounding::NearestEven);
  /// An integer type saturates and takes NaN as zero. Every NaN becomes the positive quiet NaN.
  static Scalar from_real(DType dtype, double value, Rounding rounding = Rounding::NearestEven);
  /// As from_real, but a float stops at its greatest finite value too.
  static Scalar saturated(DType dtype, double value, Rounding rounding = Rounding::NearestEven);
  /// The least and greatest values, which for a float type are the infinities if it has them.
  static Scalar lowest(DType dtype);
  static Scalar highest(DType dtype);

  static Scalar load(DType dtype, const std::byte* source);
  void store(std::byte* target) const;

  /// Converts as C++ does: a float loses its fraction on the way to an integer type.
  Scalar as(DType target) const;
  /// For integer types only. A u64 above the range of int64_t keeps its bits.
  int64_t integer() const;
  double real() const;
  std::string to_string() const;

  bool operator==(const Scalar&) const = default;
};

double round_to_integral(double value, Rounding rounding);

}  // namespace ptosim::isa
