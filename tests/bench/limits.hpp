// The workloads as plain native code, built for this very processor. They show what the arithmetic costs with no
// simulator around it.
#pragma once

#include <cstdint>

namespace ptosim::bench {

void plain_add(const float* x, const float* y, float* z, int64_t count);
void eigen_softmax(const float* x, float* y, int64_t rows, int64_t cols);
void eigen_gemm(const float* a, const float* b, float* c, int64_t side);

}  // namespace ptosim::bench
