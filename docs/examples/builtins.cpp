// out = 2 * in + 1 for `count` floats, with the product as a tile op and the sum as a machine instruction.
#include <pto/pto-inst.hpp>

using namespace pto;

__global__ AICORE void scale(__gm__ float* out, __gm__ float* in, int count) {
  if (count < 1 || count > 1024) return;
  Tile<TileType::Vec, float, 1, 1024, BLayout::RowMajor, 1, DYNAMIC> row(count);
  TASSIGN(row, 0);
  copy_gm_to_ubuf_align_b32(row.data(), in, 0, 1, count * sizeof(float), 0, 0, 0, 0);
  set_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
  wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
  TMULS(row, row, 2.0F);
  pipe_barrier(PIPE_V);

  set_mask_count();
  set_vector_mask(0, count);
  vadds(row.data(), row.data(), 1.0F, 0, 1, 1, 8, 8);
  set_mask_norm();
  set_vector_mask(-1, -1);

  set_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
  wait_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
  copy_ubuf_to_gm_align_b32(out, row.data(), 0, 1, count * sizeof(float), 0, 0, 0, 0);
}
