#include "copy.hpp"

using namespace pto;

template <Pattern Order, int Rows, int Cols, int TileRows, int TileCols>
__global__ AICORE void copy(__gm__ half* src) {
  using Target = Tile<TileType::Mat, half, TileRows, TileCols, BLayout::ColMajor, TileRows, DYNAMIC, SLayout::RowMajor>;
  load_all<Target, Order, Rows, Cols>(src);
}
