// gemm.pto in machine instructions: c (f32) = a x b (f16), in tiles of 128x128 and steps of 64 along K.
#include <pto/pto-inst.hpp>

constexpr int kSide = 128;
constexpr int kDepth = 64;
constexpr int kElements = kSide * kDepth;
constexpr int kFractal = 16 * 16;

/// Adds one step along K to the sums in L0C.
AICORE void multiply(__gm__ half* a, __gm__ half* b, int64_t size, int64_t step) {
  const int side = step % 2;
  __cbuf__ half* a_mat = (__cbuf__ half*)0 + side * kElements;
  __cbuf__ half* b_mat = a_mat + 2 * kElements;
  __ca__ half* left = (__ca__ half*)0 + side * kElements;
  __cb__ half* right = (__cb__ half*)0 + side * kElements;
  wait_flag(PIPE_MTE1, PIPE_MTE2, side);
  copy_gm_to_cbuf_multi_nd2nz_b16(a_mat, a, 0, 1, kSide, kDepth, 0, size, kSide, 1, 0);
  copy_gm_to_cbuf_multi_nd2nz_b16(b_mat, b, 0, 1, kDepth, kSide, 0, size, kDepth, 1, 0);
  set_flag(PIPE_MTE2, PIPE_MTE1, side);

  wait_flag(PIPE_MTE2, PIPE_MTE1, side);
  wait_flag(PIPE_M, PIPE_MTE1, side);
  for (int i = 0; i < kDepth / 16; ++i) {
    load_cbuf_to_ca(left + i * kFractal, a_mat, i * kSide / 16, kSide / 16, 1, kDepth / 16 - 1, 0, false, inc);
    load_cbuf_to_cb(right + i * 16 * kSide, b_mat, i, kSide / 16, kDepth / 16, 0, 0, true, inc);
  }
  set_flag(PIPE_MTE1, PIPE_MTE2, side);
  set_flag(PIPE_MTE1, PIPE_M, side);

  wait_flag(PIPE_MTE1, PIPE_M, side);
  mad((__cc__ float*)0, left, right, kSide, kDepth, kSide, 0, false, false, step == 0);
  set_flag(PIPE_M, PIPE_MTE1, side);
}

__global__ AICORE void gemm(__gm__ half* a, __gm__ half* b, __gm__ float* c, int64_t size) {
  for (int side = 0; side < 2; ++side) {
    set_flag(PIPE_MTE1, PIPE_MTE2, side);
    set_flag(PIPE_M, PIPE_MTE1, side);
  }
  set_flag(PIPE_FIX, PIPE_M, EVENT_ID0);
  set_nd_para(1);
  for (int64_t row = 0; row < size; row += kSide) {
    for (int64_t col = 0; col < size; col += kSide) {
      wait_flag(PIPE_FIX, PIPE_M, EVENT_ID0);
      for (int64_t step = 0; step < size / kDepth; ++step)
        multiply(a + row * size + step * kDepth, b + step * kDepth * size + col, size, step);
      set_flag(PIPE_M, PIPE_FIX, EVENT_ID0);
      wait_flag(PIPE_M, PIPE_FIX, EVENT_ID0);
      copy_matrix_cc_to_gm(c + row * size + col, (__cc__ float*)0, 0, kSide, kSide, size, kSide, 0, NoQuant, 0, false,
                           true);
      set_flag(PIPE_FIX, PIPE_M, EVENT_ID0);
    }
  }
  for (int side = 0; side < 2; ++side) {
    wait_flag(PIPE_MTE1, PIPE_MTE2, side);
    wait_flag(PIPE_M, PIPE_MTE1, side);
  }
  wait_flag(PIPE_FIX, PIPE_M, EVENT_ID0);
}
