// registers.pto in C++: `size` times, a vector scope works through 8192 floats in UB, with ten register ops in each
// trip.
#include <pto/pto-inst.hpp>

constexpr uint32_t kElements = 8192;
constexpr uint32_t kLanes = 64;
constexpr uint32_t kBlocks = kElements / 8;

__global__ AICORE void registers(__gm__ float* x, __gm__ float* y, int64_t size) {
  __ubuf__ float* a = (__ubuf__ float*)0;
  __ubuf__ float* b = a + kElements;
  __ubuf__ float* c = b + kElements;
  copy_gm_to_ubuf(a, x, 0, 1, 2 * kBlocks, 0, 0);
  set_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
  wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
  for (int64_t round = 0; round < size; ++round) {
    __VEC_SCOPE__ {
      RegTensor<float> u, v, mean, gap, loss;
      uint32_t left = kElements;
      for (uint16_t i = 0; i < kElements / kLanes; ++i) {
        const MaskReg mask = plt_b32(left, POST_UPDATE);
        vlds(u, a, i * kLanes, NORM);
        vlds(v, b, i * kLanes, NORM);
        vadd(mean, u, v, mask);
        vmuls(mean, mean, 0.5F, mask);
        vsub(gap, u, mean, mask);
        vabs(loss, gap, mask);
        vmul(gap, gap, gap, mask);
        vmin(loss, loss, gap, mask);
        vsts(loss, c, i * kLanes, NORM_B32, mask);
      }
    }
  }
  set_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
  wait_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
  copy_ubuf_to_gm(y, c, 0, 1, kBlocks, 0, 0);
}
