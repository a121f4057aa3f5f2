// The element types of tiles, and their properties.
#pragma once

#include <array>

#include "isa/support/enum.hpp"

namespace ptosim::isa {

/// An element type. ptoas gives f8E4M3 the bits of f8E4M3FN, but keeps the two types apart. An x2 type packs two
/// elements into each byte, the first in the low half, and its shapes count bytes.
enum class DType : uint8_t {
  I8,
  U8,
  I16,
  U16,
  I32,
  U32,
  I64,
  U64,
  F16,
  BF16,
  F32,
  F64,
  F8E4M3FN,
  F8E4M3,
  F8E5M2,
  F8E8M0,
  HiF8,
  F4E2M1x2,
  F4E1M2x2,
  I4x2,
};
template <>
inline constexpr auto kNames<DType> =
    std::array{"i8",  "u8",  "i16",      "u16",    "i32",    "u32",    "i64",  "u64",      "f16",      "bf16",
               "f32", "f64", "f8E4M3FN", "f8E4M3", "f8E5M2", "f8E8M0", "hif8", "f4E2M1x2", "f4E1M2x2", "i4x2"};
using DTypes = EnumSet<DType>;

/// The size and the number format of an element type.
struct DTypeInfo {
  int bytes;
  bool is_signed;
  int mantissa_bits;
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
    {1, true, 3},   // f8E4M3FN
    {1, true, 3},   // f8E4M3
    {1, true, 2},   // f8E5M2
    {1, false, 0},  // f8E8M0
    {1, true, 3},   // hif8, at most
    {1, true, 1},   // f4E2M1x2
    {1, true, 2},   // f4E1M2x2
    {1, true, 0},   // i4x2
}};

constexpr const DTypeInfo& info_of(DType dtype) { return kDTypeInfo[index_of(dtype)]; }
constexpr int64_t size_of(DType dtype) { return info_of(dtype).bytes; }
constexpr bool is_float(DType dtype) { return dtype >= DType::F16 && dtype != DType::I4x2; }
constexpr bool is_packed(DType dtype) { return dtype >= DType::F4E2M1x2; }
/// Whether this is a type that numpy and C lack, so that its data is passed around as plain bytes.
constexpr bool is_low_precision(DType dtype) { return dtype >= DType::F8E4M3FN; }
constexpr bool is_narrow_float(DType dtype) { return is_low_precision(dtype) && is_float(dtype); }

constexpr DType unsigned_of_size(int64_t bytes) {
  if (bytes <= 2) return bytes == 1 ? DType::U8 : DType::U16;
  return bytes == 4 ? DType::U32 : DType::U64;
}

/// Whether two types are equal, or are integers of one size. IR often holds unsigned data in signless types, so these
/// count as one where only the bits matter.
constexpr bool same_storage(DType a, DType b) {
  return a == b || (!is_float(a) && !is_float(b) && size_of(a) == size_of(b));
}

}  // namespace ptosim::isa
