#pragma once

#include <array>

#include "isa/enum.hpp"

namespace ptosim::isa {

enum class DType : uint8_t { I8, U8, I16, U16, I32, U32, I64, U64, F16, BF16, F32, F64 };
template <>
inline constexpr auto kNames<DType> =
    std::array{"i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f16", "bf16", "f32", "f64"};
using DTypes = EnumSet<DType>;

struct DTypeInfo {
  int bytes;
  bool is_signed;
  int mantissa_bits;  // Zero for an integer type.
};

inline constexpr std::array<DTypeInfo, kNames<DType>.size()> kDTypeInfo{{
    {1, true, 0},   // i8
    {1, false, 0},  // u8
    {2, true, 0},   // i16
    {2, false, 0},  // u16
    {4, true, 0},   // i32
    {4, false, 0},  // u32
    {8, true, 0},   // i64
    {8, false, 0},  // u64
    {2, true, 10},  // f16
    {2, true, 7},   // bf16
    {4, true, 23},  // f32
    {8, true, 52},  // f64
}};

constexpr const DTypeInfo& info_of(DType dtype) { return kDTypeInfo[index_of(dtype)]; }
constexpr int64_t size_of(DType dtype) { return info_of(dtype).bytes; }
constexpr bool is_float(DType dtype) { return info_of(dtype).mantissa_bits != 0; }

/// IR often holds unsigned data in signless types, so the two count as one where only the bits matter.
constexpr bool same_storage(DType a, DType b) {
  return a == b || (!is_float(a) && !is_float(b) && size_of(a) == size_of(b));
}

}  // namespace ptosim::isa
