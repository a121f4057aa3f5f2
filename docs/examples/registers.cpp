// Adds 1 to the first `count` floats of `data`, in A5's vector registers.
#include <pto/pto-inst.hpp>

using namespace pto;

constexpr int kCols = 256;
constexpr int kLanes = CCE_VL / sizeof(float);

__global__ AICORE void increment(__gm__ float* data, uint32_t count) {
  GlobalTensor<float, Shape<1, 1, 1, 1, kCols>, Stride<kCols, kCols, kCols, kCols, 1>> all(data);
  Tile<TileType::Vec, float, 1, kCols> row;
  TASSIGN(row, 0);
  TLOAD(row, all);
  set_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
  wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);

  __VEC_SCOPE__ {
    RegTensor<float> lanes;
    for (uint16_t i = 0; i < kCols / kLanes; ++i) {
      MaskReg active = CreatePredicate<float>(count);
      vlds(lanes, row.data(), i * kLanes, NORM);
      vadds(lanes, lanes, 1.0F, active, MODE_ZEROING);
      vsts(lanes, row.data(), i * kLanes, NORM_B32, active);
    }
  }

  set_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
  wait_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
  TSTORE(all, row);
}
