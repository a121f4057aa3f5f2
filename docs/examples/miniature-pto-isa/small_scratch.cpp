// A kernel for the library beside it. The scratch has room for two rows, and TROWSUM uses one for each of its eight.
#include <pto/pto-inst.hpp>

using namespace pto;

#ifndef SCRATCH_ROWS
#define SCRATCH_ROWS 2
#endif

__global__ AICORE void biased_sums(__gm__ float* out, __gm__ float* in, __gm__ float* biases) {
  Tile<TileType::Vec, float, 8, 128> values;
  Tile<TileType::Vec, float, SCRATCH_ROWS, 64> scratch;
  Tile<TileType::Vec, float, 1, 8> sums, bias;
  TASSIGN(values, 0);
  TASSIGN(sums, 0x1000);
  TASSIGN(scratch, 0x2000);
  TASSIGN(bias, 0x2000 + SCRATCH_ROWS * 256);
  TLOAD(values, GlobalTensor<float, 128>{in});
  TLOAD(bias, GlobalTensor<float, 8>{biases});
  pipe_barrier(PIPE_ALL);
  TROWSUM(sums, values, scratch);
  pipe_barrier(PIPE_V);
  TADD(sums, sums, bias);
  pipe_barrier(PIPE_ALL);
  TSTORE(GlobalTensor<float, 8>{out}, sums);
  pipe_barrier(PIPE_ALL);
}
