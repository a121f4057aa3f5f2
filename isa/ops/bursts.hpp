// How a transfer from or to GM goes through a tile.
#pragma once

#include "isa/types/operand.hpp"

namespace ptosim::isa {

/// The direction in which a tile's elements lie side by side, which is the direction of a DMA burst.
inline Order burst_order(const Tile& tile) {
  if (tile.boxing == Boxing::None) return tile.order;
  return tile.boxing == Boxing::RowMajor ? Order::RowMajor : Order::ColMajor;
}

/// Whether A3 loads the tile with the instruction that makes fractals. It does so for a vector in L1 too.
inline bool is_loaded_as_fractals(const Tile& tile) {
  return tile.space == Space::Mat &&
         (tile.boxing != Boxing::None || (tile.order == Order::RowMajor ? tile.rows : tile.cols) == 1);
}

}  // namespace ptosim::isa
