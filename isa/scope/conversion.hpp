// Converts the lanes of a vector from one type to another, as A5's vcvt does. VPTO and VMI share it.
#pragma once

#include "isa/scope/types.hpp"
#include "isa/types/scalar.hpp"

namespace ptosim::isa::scope {

/// A conversion between two element types.
struct Conversion {
  /// Sets `rounding` and `is_hybrid` from the letter of a mode: R, A, F, C, Z, O or H.
  void round_as(char letter);
  /// Lets CTRL decide the saturation, if it says so. Call it only for a pair of types that has a saturation mode.
  void follow(uint64_t control);

  DType from = DType::F32;
  DType to = DType::F32;
  Rounding rounding = Rounding::NearestEven;
  /// A result in hif8 with few mantissa bits rounds up or down as the source's lowest bits say.
  bool is_hybrid = false;
  /// A result stops at the greatest finite value, and a NaN becomes zero. Otherwise an integer keeps its low bits.
  bool saturates = false;
  bool keeps_nan = false;  // A NaN passes that saturation on its way into an 8-bit float.
};

Scalar convert(Scalar value, const Conversion& conversion);
/// Converts `count` elements that lie side by side, to elements that do too. A packed type has two in each byte.
void convert_lanes(std::byte* to, const std::byte* from, int64_t count, const Conversion& conversion);

}  // namespace ptosim::isa::scope
