// Copies n floats, 64 at a time. Only a full tile waits for its load, so a ragged tail races.
#include <pto/pto-inst.hpp>

using Row = pto::Tile<pto::TileType::Vec, float, 1, 64, pto::BLayout::RowMajor, 1, pto::DYNAMIC>;
using Span = pto::GlobalTensor<float, pto::Shape<1, 1, 1, 1, pto::DYNAMIC>, pto::Stride<1, 1, 1, 1, 1>>;

__global__ AICORE void copy(__gm__ float* out, __gm__ float* in, int n) {
  for (int at = 0; at < n; at += 64) {
    const int count = min(64, n - at);
    Row row(count);
    TASSIGN(row, 0);
    Span source(in + at, {count});
    Span target(out + at, {count});
    TLOAD(row, source);
    if (count == 64) {
      set_flag(PIPE_MTE2, PIPE_MTE3, EVENT_ID0);
      wait_flag(PIPE_MTE2, PIPE_MTE3, EVENT_ID0);
    }
    TSTORE(target, row);
    pipe_barrier(PIPE_ALL);
  }
}
