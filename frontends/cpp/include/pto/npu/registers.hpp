// A5's vector registers, as far as kernels use them to fill or copy bytes of UB. Each other use is refused as it runs.
#pragma once

#include "pto/common/intrinsics.hpp"

#define __VEC_SCOPE__

enum PtosimRegisterOption : int {
  MODE_ZEROING,
  NORM,
  NORM_B8,
  NORM_B16,
  NORM_B32,
  POST_UPDATE,
  VST_VLD,
  VST_VST,
  VLD_VST,
  VV_ALL
};

PTOSIM_LACKING(vlds)

/// ptosim keeps the loads and stores of registers in order anyway.
inline void mem_bar(PtosimRegisterOption /*between*/) {}

namespace pto {

inline constexpr uint32_t CCE_VL = REPEAT_BYTE, BLOCK_SIZE = BLOCK_BYTE_SIZE;

struct UnalignReg {};
struct MaskReg {
  uint32_t bytes;  // That are on, from the first.
};
template <typename T>
struct RegTensor {
  T value;
  uint32_t bytes = 0;         // That hold it. The others are zero.
  const T* source = nullptr;  // A load is put off until the store, so no other store may come between them.
  uint64_t stores_before = 0;
};
inline uint64_t ptosim_register_stores = 0;

inline void vldas(UnalignReg& /*state*/, const void* /*source*/) {}
template <typename T>
void vldus(RegTensor<T>& target, UnalignReg& /*state*/, const T* source) {
  target = {T{}, 0, source, ptosim_register_stores};
}

/// Takes the lanes that it turns on off the count.
template <typename T>
MaskReg CreatePredicate(uint32_t& count) {
  const uint32_t lanes = count < CCE_VL / sizeof(T) ? count : CCE_VL / sizeof(T);
  count -= lanes;
  return {static_cast<uint32_t>(lanes * sizeof(T))};
}

template <typename T, typename Value>
void vdup(RegTensor<T>& target, Value value, MaskReg mask, PtosimRegisterOption /*zeroing*/) {
  target = {static_cast<T>(value), mask.bytes};
}

template <typename T, typename... More>
void vsts(const RegTensor<T>& source, T* base, int64_t offset, PtosimRegisterOption /*width*/, MaskReg mask,
          More... more) {
  if (ptosim_register_stores++ != source.stores_before && source.source != nullptr)
    ptosim::abi::call("vsts of a register that was loaded before another vsts");
  if (source.source != nullptr && sizeof...(More) == 0) {
    ptosim::abi::call("vsts after vldus", base + offset, source.source, mask.bytes);
    return;
  }
  ptosim::abi::call("vsts", ptosim::abi::kElementOf<T>, base + offset, source.value, source.bytes, mask.bytes, more...);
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
