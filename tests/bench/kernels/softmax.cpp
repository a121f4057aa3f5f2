// softmax.pto in machine instructions: y = the softmax of each row of x, which has `size` rows of 1024, 8 at a time.
#include <pto/pto-inst.hpp>

constexpr int kRows = 8;
constexpr int kCols = 1024;
constexpr int kRepeatsPerRow = kCols / 64;
constexpr int kRepeats = kRows * kRepeatsPerRow;

/// Folds each row to one value, and fills a block of `blocks` with it.
template <typename Fold>
AICORE void fold_rows(__ubuf__ float* blocks, __ubuf__ float* rows, Fold fold) {
  __ubuf__ float* of_repeats = blocks + 8 * kRows;
  __ubuf__ float* of_rows = of_repeats + kRepeats;
  fold(of_repeats, rows, kRepeats, 8);
  pipe_barrier(PIPE_V);
  set_vector_mask(0, (1 << kRepeatsPerRow) - 1);
  fold(of_rows, of_repeats, kRows, kRepeatsPerRow / 8);
  set_vector_mask(-1, -1);
  pipe_barrier(PIPE_V);
  vbrcb((__ubuf__ uint32_t*)blocks, (__ubuf__ uint32_t*)of_rows, 1, 8, 1);
  pipe_barrier(PIPE_V);
}

__global__ AICORE void softmax(__gm__ float* x, __gm__ float* y, int64_t size) {
  __ubuf__ float* in = (__ubuf__ float*)0;
  __ubuf__ float* out = in + kRows * kCols;
  __ubuf__ float* blocks = out + kRows * kCols;
  set_flag(PIPE_V, PIPE_MTE2, EVENT_ID0);
  set_flag(PIPE_MTE3, PIPE_V, EVENT_ID0);
  for (int64_t first = 0; first < size; first += kRows) {
    wait_flag(PIPE_V, PIPE_MTE2, EVENT_ID0);
    copy_gm_to_ubuf(in, x + first * kCols, 0, 1, kRows * kCols / 8, 0, 0);
    set_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);

    wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
    fold_rows(blocks, in, [](auto* dst, auto* src, int repeats, int stride) {
      vcmax(dst, src, repeats, 1, 1, stride, ONLY_VALUE);
    });
    wait_flag(PIPE_MTE3, PIPE_V, EVENT_ID0);
    for (int row = 0; row < kRows; ++row)
      vsub(out + row * kCols, in + row * kCols, blocks + 8 * row, kRepeatsPerRow, 1, 1, 0, 8, 8, 0);
    set_flag(PIPE_V, PIPE_MTE2, EVENT_ID0);
    pipe_barrier(PIPE_V);
    vexp(out, out, kRepeats, 1, 1, 8, 8);
    pipe_barrier(PIPE_V);
    fold_rows(blocks, out,
              [](auto* dst, auto* src, int repeats, int stride) { vcadd(dst, src, repeats, 1, 1, stride, 0); });
    for (int row = 0; row < kRows; ++row)
      vdiv(out + row * kCols, out + row * kCols, blocks + 8 * row, kRepeatsPerRow, 1, 1, 0, 8, 8, 0);
    set_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
    pipe_barrier(PIPE_V);

    wait_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
    copy_ubuf_to_gm(y + first * kCols, out, 0, 1, kRows * kCols / 8, 0, 0);
    set_flag(PIPE_MTE3, PIPE_V, EVENT_ID0);
  }
  wait_flag(PIPE_V, PIPE_MTE2, EVENT_ID0);
  wait_flag(PIPE_MTE3, PIPE_V, EVENT_ID0);
}
