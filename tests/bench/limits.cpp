#include "tests/bench/limits.hpp"

// GCC 12 warns of its own AVX-512 intrinsics.
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif

#include <Eigen/Core>

namespace ptosim::bench {

void plain_add(const float* x, const float* y, float* z, int64_t count) {
  for (int64_t i = 0; i < count; ++i) z[i] = x[i] + y[i];
}

void eigen_softmax(const float* x, float* y, int64_t rows, int64_t cols) {
  for (int64_t row = 0; row < rows; ++row) {
    const Eigen::Map<const Eigen::ArrayXf> in(x + row * cols, cols);
    Eigen::Map<Eigen::ArrayXf> out(y + row * cols, cols);
    out = (in - in.maxCoeff()).exp();
    out /= out.sum();
  }
}

void eigen_gemm(const float* a, const float* b, float* c, int64_t side) {
  using Factor = Eigen::Map<const Eigen::MatrixXf>;
  Eigen::Map<Eigen::MatrixXf>(c, side, side).noalias() = Factor(a, side, side) * Factor(b, side, side);
}

}  // namespace ptosim::bench
