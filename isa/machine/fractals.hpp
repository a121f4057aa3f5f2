// How the cube unit lays out the matrices in L0A, L0B and L0C. A fractal of a factor has 16 rows of one block each.
#pragma once

#include "isa/machine/decoder.hpp"

namespace ptosim::isa::machine {

inline constexpr int64_t kAccumulatorRowBytes = kAccumulatorFractalBytes / kFractalRows;
/// The MX scales of a factor lie at its address divided by this.
inline constexpr int64_t kBytesPerScaleByte = 16;

/// Returns a matrix in NZ fractals, as L1 and A5's L0A hold it: strips of one block's width, `strip_bytes` apart.
inline Region nz_matrix(DType dtype, int64_t address, int64_t rows, int64_t cols, int64_t strip_bytes) {
  const int64_t c0 = elements_per_block(dtype);
  return cut(
      region_of(dtype, address, {{rows, kBlockBytes}}, {{c0, size_of(dtype)}, {ceil_div(cols, c0), strip_bytes}}),
      {rows, cols});
}

/// Returns an m by k matrix in A3's L0A, whose fractals lie row by row. Each row of them holds `stored_k` columns.
inline Region left_matrix(DType dtype, int64_t address, int64_t m, int64_t k, int64_t stored_k) {
  const int64_t c0 = elements_per_block(dtype);
  const int64_t per_row = ceil_div(stored_k, c0);
  return cut(region_of(dtype, address,
                       {{kFractalRows, kBlockBytes}, {ceil_div(m, kFractalRows), per_row * kOperandFractalBytes}},
                       {{c0, size_of(dtype)}, {per_row, kOperandFractalBytes}}),
             {m, k});
}

/// Returns a k by n matrix in L0B. Its fractals lie row by row too, but each is transposed.
inline Region right_matrix(DType dtype, int64_t address, int64_t k, int64_t n) {
  const int64_t c0 = elements_per_block(dtype);
  return cut(
      region_of(dtype, address, {{c0, size_of(dtype)}, {ceil_div(k, c0), round_up(n, kFractalRows) * kBlockBytes}},
                {{n, kBlockBytes}}),
      {k, n});
}

/// Returns an m by n matrix in L0C, which is stored in strips of 16 columns and `stored_m` rows. It has one in
/// `row_step` of those.
inline Region accumulator(DType dtype, int64_t address, int64_t m, int64_t n, int64_t stored_m, int64_t row_step = 1) {
  return cut(region_of(dtype, address, {{m, row_step * kAccumulatorRowBytes}},
                       {{kFractalRows, size_of(dtype)}, {ceil_div(n, kFractalRows), stored_m * kAccumulatorRowBytes}}),
             {m, n});
}

/// Returns the phase that the field unitFlag of a matmul or of the fixpipe asks for.
inline Phase phase_of(int64_t unit_flag) {
  if (unit_flag == 1) throw invalid("unitFlag is 1, which is reserved");
  return unit_flag == 0 ? Phase::Unspecified : unit_flag == 2 ? Phase::Partial : Phase::Final;
}

}  // namespace ptosim::isa::machine
