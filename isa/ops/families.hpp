// One function a family returns its rows. What the families' rows have in common is named here.
#pragma once

#include <vector>

#include "isa/op.hpp"

namespace ptosim::isa {

std::vector<OpDef> broadcast_ops();
std::vector<OpDef> convert_ops();
std::vector<OpDef> elementwise_ops();
std::vector<OpDef> matmul_ops();
std::vector<OpDef> move_ops();
std::vector<OpDef> reduce_ops();

inline constexpr Route kOnVector{Space::Vec, Space::Vec, Pipe::V};

inline constexpr DTypes kHalfAndFloat{DType::F16, DType::F32};
inline constexpr DTypes kA3Arithmetic = kHalfAndFloat | DTypes{DType::I16, DType::I32};
inline constexpr DTypes kUpTo32Bits = kA3Arithmetic | DTypes{DType::I8, DType::U8, DType::U16, DType::U32, DType::BF16};
inline constexpr std::array kArithmeticTypes{kA3Arithmetic, kUpTo32Bits};
inline constexpr std::array kFloatTypes{kHalfAndFloat, kHalfAndFloat};

/// ptosim computes the accurate value whichever precision is asked for.
inline AttributeDef precision_attribute() { return {"precisionType", {"default", "high_precision"}}; }

}  // namespace ptosim::isa
