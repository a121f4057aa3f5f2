// The float formats of eight and four bits. Each has so few values that rounding is a search among them.
#pragma once

#include "isa/types/scalar.hpp"

namespace ptosim::isa {

double decode_narrow(DType dtype, uint8_t code);

/// Rounds a value to a code of the format. Overflow gives infinity if the format has one, else its NaN, else its
/// greatest value. A format without NaN takes NaN as zero.
uint8_t encode_narrow(DType dtype, double value, Rounding rounding);

/// The code of the least or the greatest value.
uint8_t narrow_extreme(DType dtype, bool least);

}  // namespace ptosim::isa
