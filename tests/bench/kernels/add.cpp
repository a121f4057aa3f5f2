// add.pto in machine instructions: z = x + y, in tiles of 64x128 floats, with two sets of tiles.
#include <pto/pto-inst.hpp>

constexpr int kElements = 64 * 128;
constexpr int kBlocks = kElements / 8;

__global__ AICORE void add(__gm__ float* x, __gm__ float* y, __gm__ float* z, int64_t size) {
  for (int side = 0; side < 2; ++side) {
    set_flag(PIPE_V, PIPE_MTE2, side);
    set_flag(PIPE_MTE3, PIPE_V, side);
  }
  for (int64_t i = 0; i < size; ++i) {
    const int side = i % 2;
    __ubuf__ float* a = (__ubuf__ float*)0 + 3 * kElements * side;
    __ubuf__ float* b = a + kElements;
    __ubuf__ float* c = b + kElements;
    wait_flag(PIPE_V, PIPE_MTE2, side);
    copy_gm_to_ubuf(a, x + i * kElements, 0, 1, kBlocks, 0, 0);
    copy_gm_to_ubuf(b, y + i * kElements, 0, 1, kBlocks, 0, 0);
    set_flag(PIPE_MTE2, PIPE_V, side);

    wait_flag(PIPE_MTE2, PIPE_V, side);
    wait_flag(PIPE_MTE3, PIPE_V, side);
    vadd(c, a, b, kElements / 64, 1, 1, 1, 8, 8, 8);
    set_flag(PIPE_V, PIPE_MTE2, side);
    set_flag(PIPE_V, PIPE_MTE3, side);

    wait_flag(PIPE_V, PIPE_MTE3, side);
    copy_ubuf_to_gm(z + i * kElements, c, 0, 1, kBlocks, 0, 0);
    set_flag(PIPE_MTE3, PIPE_V, side);
  }
  for (int side = 0; side < 2; ++side) {
    wait_flag(PIPE_V, PIPE_MTE2, side);
    wait_flag(PIPE_MTE3, PIPE_V, side);
  }
}
