// z = x + y, with the tiling and the flags of the vendor's Ascend C sample of a fast add.
#include <pto/pto-inst.hpp>

using namespace pto;

/// The three tiles of a buffer lie a whole number of 512 bytes apart, unless they are staggered: then y follows x at
/// once, which the size of the tile makes an odd number of 256 bytes.
template <int Rows, int Cols, int Elements, int Buffers, bool Staggered>
__global__ AICORE void add(__gm__ half* x, __gm__ half* y, __gm__ half* z) {
  using Piece = Tile<TileType::Vec, half, 1, Elements, BLayout::RowMajor, 1, DYNAMIC>;
  using Sides = Shape<1, 1, 1, 1, DYNAMIC>;
  using Window = GlobalTensor<half, Sides, Stride<1, 1, 1, Elements, 1>>;
  constexpr int kSlotBytes = (2 * Elements + 511) / 512 * 512;

  const int cores = static_cast<int>(get_block_num());
  const int core = static_cast<int>(get_block_idx());
  const int longer = Rows % cores;
  const int first = (core * (Rows / cores) + (core < longer ? core : longer)) * Cols;
  const int end = first + (Rows / cores + (core < longer ? 1 : 0)) * Cols;
  for (int side = 0; side < Buffers; ++side) {
    set_flag(PIPE_V, PIPE_MTE2, side);
    set_flag(PIPE_MTE3, PIPE_V, side);
  }
  for (int at = first, side = 0; at < end; at += Elements, side = (side + 1) % Buffers) {
    const int count = end - at < Elements ? end - at : Elements;
    Piece left(count);
    Piece right(count);
    Piece sum(count);
    TASSIGN(left, 3 * side * kSlotBytes);
    TASSIGN(right, 3 * side * kSlotBytes + (Staggered ? 2 * Elements : kSlotBytes));
    TASSIGN(sum, (3 * side + 2) * kSlotBytes);
    Window from_x(x + at, Sides(count));
    Window from_y(y + at, Sides(count));
    Window to_z(z + at, Sides(count));

    wait_flag(PIPE_V, PIPE_MTE2, side);
    TLOAD(left, from_x);
    TLOAD(right, from_y);
    set_flag(PIPE_MTE2, PIPE_V, side);
    wait_flag(PIPE_MTE2, PIPE_V, side);
    wait_flag(PIPE_MTE3, PIPE_V, side);
    TADD(sum, left, right);
    set_flag(PIPE_V, PIPE_MTE2, side);
    set_flag(PIPE_V, PIPE_MTE3, side);
    wait_flag(PIPE_V, PIPE_MTE3, side);
    TSTORE(to_z, sum);
    set_flag(PIPE_MTE3, PIPE_V, side);
  }
  for (int side = 0; side < Buffers; ++side) {
    wait_flag(PIPE_V, PIPE_MTE2, side);
    wait_flag(PIPE_MTE3, PIPE_V, side);
  }
}
