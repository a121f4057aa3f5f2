// y = x * factor, for rows of 256 floats. The blocks take the rows in turn.
#include <pto/pto-inst.hpp>

constexpr int kColumns = 256;
using Row = pto::Tile<pto::TileType::Vec, float, 1, kColumns>;
using RowInGm = pto::GlobalTensor<float, pto::Shape<1, 1, 1, 1, kColumns>, pto::Stride<1, 1, 1, kColumns, 1>>;

__global__ AICORE void scale(__gm__ float* x, __gm__ float* y, float factor, int64_t rows) {
  Row row;
  TASSIGN(row, 0);
  for (int64_t i = get_block_idx(); i < rows; i += get_block_num()) {
    RowInGm source(x + i * kColumns);
    RowInGm target(y + i * kColumns);
    TLOAD(row, source);
    set_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
    wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
    TMULS(row, row, factor);
    set_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
    wait_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
    TSTORE(target, row);
#ifndef BROKEN
    // The next load must wait until this store has read the tile.
    set_flag(PIPE_MTE3, PIPE_MTE2, EVENT_ID0);
    wait_flag(PIPE_MTE3, PIPE_MTE2, EVENT_ID0);
#endif
  }
}

extern "C" void call_scale(uint32_t blocks, void* stream, float* x, float* y, float factor, int64_t rows) {
  scale<<<blocks, nullptr, stream>>>(x, y, factor, rows);
}
