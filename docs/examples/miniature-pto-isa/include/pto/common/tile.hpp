// Tiles in UB, and matrices in GM.
#pragma once

#include <stdint.h>

// clang-format off
#define AICORE [aicore]
// clang-format on
#define PTO_INST AICORE inline __attribute__((always_inline))

namespace pto {

enum class TileType { Vec };

/// A matrix in UB, of which the first `columns` columns are valid.
template <TileType Where, typename Element, int Height, int Width>
struct Tile {
  using DType = Element;
  using Pointer = __ubuf__ Element*;
  static constexpr TileType Loc = Where;
  static constexpr int Rows = Height;
  static constexpr int Cols = Width;
  static constexpr int kRowBlocks = Width * sizeof(Element) / 32;

  AICORE const Pointer& data() const { return address; }

  int columns = Width;
  Pointer address;
};

/// A matrix in GM whose rows are `Pitch` elements apart.
template <typename Element, int Pitch>
struct GlobalTensor {
  static constexpr int64_t staticStride[] = {Pitch, 1};

  __gm__ Element* start;
};

}  // namespace pto
