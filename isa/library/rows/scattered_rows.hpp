// The precondition of mscatter that holds on every architecture.
#pragma once

#include "isa/library/rows/expansion.hpp"

namespace ptosim::isa::library {

inline constexpr Precondition kScattersRows{
    .text = "Without coalesce, idx has one index for each row, not for each element.",
    .remedy = "state coalesce = elem"};

inline void require_index_per_row(Expansion& e) {
  const Rect src = e.valid(1);
  const Rect indices = e.valid(2);
  e.require(
      kScattersRows,
      e.op.attributes[0] != 0 || src.cols <= 1 || src.empty() || indices.rows != src.rows || indices.cols != src.cols,
      "the library scatters whole rows unless it is told otherwise, so a board takes the first {} indices for those of "
      "the rows",
      src.rows);
}

}  // namespace ptosim::isa::library
