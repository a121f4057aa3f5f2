// out = exp(in), for 8 tiles of 16x256 floats. Each tile is loaded while the one before it is computed.
#include <pto/pto-inst.hpp>

using namespace pto;

constexpr int kRows = 16;
constexpr int kCols = 256;
constexpr int kTiles = 8;

using Rows = GlobalTensor<float, Shape<1, 1, 1, kRows, kCols>, Stride<1, 1, 1, kCols, 1>>;
using Block = Tile<TileType::Vec, float, kRows, kCols>;

__global__ AICORE void exponential(__gm__ float* out, __gm__ float* in) {
  for (int i = 0; i < kTiles; ++i) {
    const int side = i % 2;
    Block tile;
    TASSIGN(tile, side * sizeof(float) * Block::Numel);
    Rows source(in + i * Block::Numel);
    Rows target(out + i * Block::Numel);

#ifndef BROKEN
    if (i >= 2) wait_flag(PIPE_MTE3, PIPE_MTE2, side);
#endif
    TLOAD(tile, source);
    set_flag(PIPE_MTE2, PIPE_V, side);
    wait_flag(PIPE_MTE2, PIPE_V, side);
    TEXP(tile, tile);
    set_flag(PIPE_V, PIPE_MTE3, side);
    wait_flag(PIPE_V, PIPE_MTE3, side);
    TSTORE(target, tile);
#ifndef BROKEN
    if (i + 2 < kTiles) set_flag(PIPE_MTE3, PIPE_MTE2, side);
#endif
  }
}
