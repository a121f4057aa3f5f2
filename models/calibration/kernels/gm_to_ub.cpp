#include "copy.hpp"

using namespace pto;

template <Pattern Order, int Rows, int Cols, int TileRows, int TileCols>
__global__ AICORE void copy(__gm__ half* src) {
  using Target = Tile<TileType::Vec, half, TileRows, TileCols, BLayout::RowMajor, TileRows, DYNAMIC>;
  load_all<Target, Order, Rows, Cols>(src);
}
