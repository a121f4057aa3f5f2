// Each tile op, as the machine instructions that it issues.
#pragma once

#include <pto/common/debug.h>

#include <pto/common/tile.hpp>
#include <type_traits>

namespace pto {

template <typename AnyTile>
PTO_INST void TASSIGN(AnyTile& tile, uint64_t address) {
  tile.address = reinterpret_cast<typename AnyTile::Pointer>(address);
}

template <typename AnyTile, typename Element, int Pitch>
PTO_INST void TLOAD(AnyTile& dst, GlobalTensor<Element, Pitch> src) {
  const int64_t gap = (Pitch - AnyTile::Cols) * sizeof(Element) / 32;
  copy_gm_to_ubuf(dst.data(), src.start, 0, AnyTile::Rows, AnyTile::kRowBlocks, gap, 0);
}

template <typename AnyTile, typename Element, int Pitch>
PTO_INST void TSTORE(GlobalTensor<Element, Pitch> dst, AnyTile& src) {
  const int64_t gap = (Pitch - AnyTile::Cols) * sizeof(Element) / 32;
  copy_ubuf_to_gm(dst.start, src.data(), 0, AnyTile::Rows, AnyTile::kRowBlocks, 0, gap);
}

/// Makes one repeat for each row. It sets the mask only if a row does not fill a repeat.
template <typename AnyTile>
PTO_INST void TADD(AnyTile& dst, AnyTile& left, AnyTile& right) {
  static_assert(std::is_same_v<typename AnyTile::DType, float>, "TADD takes floats");
  PTO_ASSERT(left.columns == dst.columns && right.columns == dst.columns, "the tiles must have one valid shape");
  constexpr int kStride = AnyTile::kRowBlocks;
  if (dst.columns < 64) set_vector_mask(0, (uint64_t{1} << dst.columns) - 1);
  vadd(dst.data(), left.data(), right.data(), AnyTile::Rows, 1, 1, 1, kStride, kStride, kStride);
  if (dst.columns < 64) set_vector_mask(-1, -1);
}

/// Sums each row of 128 floats into one element of dst. It needs 64 floats of tmp for each row.
template <typename Sums, typename AnyTile, typename Scratch>
PTO_INST void TROWSUM(Sums& dst, AnyTile& src, Scratch& tmp) {
  static_assert(AnyTile::Cols == 128, "TROWSUM takes rows of 128");
  vadd(tmp.data(), src.data(), src.data() + 64, AnyTile::Rows, 1, 1, 1, 8, 16, 16);
  pipe_barrier(PIPE_V);
  vcadd(dst.data(), tmp.data(), AnyTile::Rows, 1, 1, 8, 0);
}

}  // namespace pto
