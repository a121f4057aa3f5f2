// The float formats of eight and four bits. Each has so few values that rounding is a search among them.
#pragma once

#include "isa/types/scalar.hpp"

namespace ptosim::isa {

double decode_narrow(DType dtype, uint8_t code);

/// Rounds a value to a code of the format. Overflow gives infinity if the format has one, else its NaN, else its
/// greatest value. A format without NaN takes NaN as zero.
uint8_t encode_narrow(DType dtype, double value, Rounding rounding);

/// Returns how hybrid rounding takes a value into hif8. Where that type has fewer than three mantissa bits, the value
/// goes up if the bits that are cut off reach a threshold, which the source's lowest bits give.
Rounding hybrid_rounding(Scalar value);

/// The code of the least or the greatest value.
uint8_t narrow_extreme(DType dtype, bool least);

}  // namespace ptosim::isa
