// The maskPattern of a gather or a scatter.
#pragma once

#include <algorithm>
#include <array>

#include "isa/op.hpp"

namespace ptosim::isa {

/// Which of every `step` columns, or rows, a maskPattern takes.
struct Pattern {
  explicit Pattern(const Attributes& attributes) : of_rows(attributes[1] != 0) {
    constexpr std::array<std::array<int64_t, 2>, 7> kPatterns{{{0, 2}, {1, 2}, {0, 4}, {1, 4}, {2, 4}, {3, 4}, {0, 1}}};
    first = kPatterns[attributes[0]][0];
    step = kPatterns[attributes[0]][1];
  }

  /// The places in `sparse` of the elements of `dense`.
  View of(const View& sparse, const View& dense) const {
    return of_rows ? sparse.transposed().every_col(first, step, dense.rows()).transposed()
                   : sparse.every_col(first, step, dense.cols()).slice({dense.rows(), dense.cols()});
  }

  /// Returns how many of the first `count` places it takes.
  int64_t count_in(int64_t count) const { return ceil_div(std::max<int64_t>(count - first, 0), step); }

  bool of_rows;
  int64_t first;
  int64_t step;
};

}  // namespace ptosim::isa
