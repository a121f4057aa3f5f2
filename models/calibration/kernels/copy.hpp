// Loads alone, as in the vendor's Ascend C bandwidth sample. Nothing reads the tile.
#pragma once

#include <pto/pto-inst.hpp>

enum class Pattern {
  Once,          // Each core has a band of rows.
  FourTimes,     // It goes over its band four times,
  FourQuarters,  // or four times over each quarter of the columns.
  AllInStep,     // Each core reads every band, from the first
  AllRotated,    // or from its own.
};

template <typename Target, int Cols>
AICORE void load_band(__gm__ half* band, int rows, int first_col, int cols) {
  using Sides = pto::Shape<1, 1, 1, Target::Rows, pto::DYNAMIC>;
  for (int row = 0; row < rows; row += Target::Rows) {
    for (int col = first_col; col < first_col + cols; col += Target::Cols) {
      const int valid = Cols - col < Target::Cols ? Cols - col : Target::Cols;
      Target tile(valid);
      TASSIGN(tile, 0);
      pto::GlobalTensor<half, Sides, pto::Stride<1, 1, 1, Cols, 1>> window(band + row * Cols + col, Sides(valid));
      TLOAD(tile, window);
    }
  }
}

template <typename Target, Pattern Order, int Rows, int Cols>
AICORE void load_all(__gm__ half* src) {
  const int cores = static_cast<int>(get_block_num());
  const int core = static_cast<int>(get_block_idx());
  const int rows = Rows / cores;
  const auto load = [&](int band, int first_col, int cols) {
    load_band<Target, Cols>(src + band * rows * Cols, rows, first_col, cols);
  };
  if constexpr (Order == Pattern::FourQuarters) {
    for (int turn = 0; turn < 16; ++turn) load(core, turn / 4 * (Cols / 4), Cols / 4);
  } else if constexpr (Order == Pattern::AllInStep || Order == Pattern::AllRotated) {
    for (int turn = 0; turn < cores; ++turn) load((turn + (Order == Pattern::AllRotated ? core : 0)) % cores, 0, Cols);
  } else {
    for (int turn = 0; turn < (Order == Pattern::FourTimes ? 4 : 1); ++turn) load(core, 0, Cols);
  }
}
