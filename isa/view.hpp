// A region together with the memory that it lies in, and the moves between layouts that every op builds on.
#pragma once

#include <cstddef>

#include "isa/region.hpp"

namespace ptosim::isa {

struct View {
  std::byte* memory = nullptr;  // Address 0 of the memory or buffer.
  Region region;

  static View dense(void* data, DType dtype, int64_t rows, int64_t cols) {
    return {static_cast<std::byte*>(data), Region::dense(dtype, rows, cols)};
  }

  DType dtype() const { return region.dtype; }
  int64_t rows() const { return region.rect.rows; }
  int64_t cols() const { return region.rect.cols; }

  /// `part` counts from this view's own corner.
  View slice(Rect part) const {
    part.first_row += region.rect.first_row;
    part.first_col += region.rect.first_col;
    View result = *this;
    result.region.rect = part;
    return result;
  }
};

/// Copies the bits of equally shaped views with equal element sizes. They may overlap.
void copy(const View& dst, const View& src);

void fill(const View& dst, Scalar value);

}  // namespace ptosim::isa
