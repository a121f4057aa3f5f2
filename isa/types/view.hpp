// Views, through which ops read and write elements, and the garbage that undefined bytes hold.
#pragma once

#include <cstddef>

#include "isa/types/region.hpp"

namespace ptosim::isa {

/// A region together with the memory that it lies in. It does not own that memory.
struct View {
  std::byte* memory = nullptr;  // Address 0 of the memory or buffer.
  Region region;
  bool is_vast = false;  // The memory is too large for the host's caches, so a long copy into it bypasses them.

  static View dense(void* data, DType dtype, int64_t rows, int64_t cols) {
    return {static_cast<std::byte*>(data), Region::dense(dtype, rows, cols)};
  }

  DType dtype() const { return region.dtype; }
  int64_t rows() const { return region.rect.rows; }
  int64_t cols() const { return region.rect.cols; }

  bool empty() const { return region.rect.empty(); }
  std::byte* at(int64_t row, int64_t col) const { return memory + region.offset_bytes(row, col); }
  Scalar get(int64_t row, int64_t col) const { return Scalar::load(dtype(), at(row, col)); }
  void set(int64_t row, int64_t col, Scalar value) const { Scalar{dtype(), value.bits}.store(at(row, col)); }

  /// The same bytes as elements of another type of the same size.
  View as(DType other) const {
    View result = *this;
    result.region.dtype = other;
    return result;
  }
  View bits() const { return as(unsigned_of_size(size_of(dtype()))); }
  View transposed() const;
  /// Every `step`-th column from `first` on. The view must have no fractals.
  View every_col(int64_t first, int64_t step, int64_t count) const;

  /// Returns a rectangle of this view. `part` counts from the view's own corner.
  View slice(Rect part) const {
    part.first_row += region.rect.first_row;
    part.first_col += region.rect.first_col;
    View result = *this;
    result.region.rect = part;
    return result;
  }
};

/// Returns whether all the elements lie back to back, row after row.
inline bool is_one_run(const View& view) {
  const Axis& rows = view.region.row_axis;
  const Axis& cols = view.region.col_axis;
  const int64_t element = size_of(view.dtype());
  return rows.digit_count() == 1 && cols.digit_count() == 1 &&
         (view.cols() == 1 || cols.digit(0).stride_bytes == element) &&
         (view.rows() == 1 || rows.digit(0).stride_bytes == view.cols() * element);
}

/// What unwritten and undefined bytes hold: a NaN in most float types, so that a result which uses them stands out.
inline constexpr std::byte kGarbage{0xFF};
constexpr uint64_t repeated(std::byte value) { return std::to_integer<uint64_t>(value) * (~uint64_t{0} / 0xFF); }

}  // namespace ptosim::isa
