// The library's names for A5's vector registers, and its helpers for masks and stores.
#pragma once

#include "pto/common/intrinsics.hpp"
#include "ptosim/registers.hpp"

namespace pto {

inline constexpr uint32_t BLOCK_SIZE = BLOCK_BYTE_SIZE, VECTOR_REG_WIDTH = CCE_VL, VECTOR_REG_WIDTH_2XVL = 2 * CCE_VL;

using MaskReg = vector_bool;
using UnalignReg = vector_align;
using AddrReg = vector_address;

/// Gives the vector of an element type, or a vector itself.
template <typename Element>
struct TypeGet {
  using T = ptosim::abi::VectorRegister<ptosim::abi::kRegisterArgument<Element>.element>;
};

template <typename T>
struct RegTensor {
  using RegType = typename TypeGet<T>::T;

  PTOSIM_UNCOUNTED RegTensor() {}
  PTOSIM_UNCOUNTED operator RegType&() { return reg; }

  RegType reg;
};

/// Returns a mask of the first `count` lanes, and takes a register's lanes off `count`.
template <typename T>
PTOSIM_UNCOUNTED MaskReg CreatePredicate(uint32_t& count) {
  static_assert(sizeof(T) <= 4, "a mask is for lanes of 1, 2 or 4 bytes");
  if constexpr (sizeof(T) == 1) return plt_b8(count, POST_UPDATE);
  if constexpr (sizeof(T) == 2) return plt_b16(count, POST_UPDATE);
  if constexpr (sizeof(T) == 4) return plt_b32(count, POST_UPDATE);
}

template <typename T, typename Pattern>
PTOSIM_UNCOUNTED MaskReg PSetWithType(Pattern pattern) {
  static_assert(sizeof(T) <= 4, "a mask is for lanes of 1, 2 or 4 bytes");
  if constexpr (sizeof(T) == 1) return pset_b8(pattern);
  if constexpr (sizeof(T) == 2) return pset_b16(pattern);
  if constexpr (sizeof(T) == 4) return pset_b32(pattern);
}

/// The compiler's distributions of a store, and two that leave the size of the lanes to GetDistVst.
// clang-format off
enum class DistVST {
  DIST_NORM_B8, DIST_NORM_B16, DIST_NORM_B32, DIST_ONEPT_B8, DIST_ONEPT_B16, DIST_ONEPT_B32, DIST_PK_B16, DIST_PK_B32,
  DIST_INTLV_B8, DIST_INTLV_B16, DIST_PK_B64, DIST_INTLV_B32, DIST_PK4_B32, DIST_MRG4CHN_B8, DIST_MRG2CHN_B8,
  DIST_MRG2CHN_B16, DIST_NORM, DIST_ONEPT,
};
// clang-format on

template <typename T, DistVST Given>
constexpr DistVST GetDistVst() {
  static_assert(Given < DistVST::DIST_NORM || sizeof(T) <= 4, "a store is for lanes of 1, 2 or 4 bytes");
  const DistVST for_bytes = Given == DistVST::DIST_NORM ? DistVST::DIST_NORM_B8 : DistVST::DIST_ONEPT_B8;
  return Given < DistVST::DIST_NORM ? Given : static_cast<DistVST>(static_cast<int>(for_bytes) + sizeof(T) / 2);
}

/// The library's step behind a TMOV from rows to fractals.
template <typename T, typename Fractals, typename Rows>
void TMovToVecNd2Nz(const void* dst, const void* src, uint32_t rows, uint32_t cols, uint32_t source_rows) {
  Tile<TileType::Vec, T, Fractals::Rows, Fractals::Cols, Fractals::BFractal, DYNAMIC, DYNAMIC, Fractals::SFractal,
       Fractals::SFractalSize, PadValue::Null, Fractals::Compact>
      target(rows, cols);
  Tile<TileType::Vec, T, Rows::Rows, Rows::Cols, BLayout::RowMajor, DYNAMIC, DYNAMIC> source(source_rows, cols);
  TASSIGN(target, dst);
  TASSIGN(source, src);
  TMOV(target, source);
}

}  // namespace pto
