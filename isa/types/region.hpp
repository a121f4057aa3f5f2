// Where the elements of an operand lie in memory. Plain tiles, fractal tiles and GM windows all reduce to this.
#pragma once

#include <array>

#include "isa/types/operand.hpp"

namespace ptosim::isa {

/// Maps a row or a column number to a byte offset, by writing it in mixed radix and giving each digit a stride.
class Axis {
 public:
  /// One digit of an index: it takes `radix` values, which lie `stride_bytes` apart.
  struct Digit {
    int64_t radix;
    int64_t stride_bytes;
  };

  /// Adds a digit outside those that the axis has so far. The outermost digit never wraps.
  void add(int64_t radix, int64_t stride_bytes);

  int64_t offset_bytes(int64_t index) const {
    int64_t offset = 0;
    for (std::size_t i = 0; i + 1 < count_; ++i) {
      offset += index % digits_[i].radix * digits_[i].stride_bytes;
      index /= digits_[i].radix;
    }
    return offset + index * digits_[count_ - 1].stride_bytes;
  }

  std::size_t digit_count() const { return count_; }
  const Digit& digit(std::size_t i) const { return digits_[i]; }

 private:
  std::array<Digit, kMaxRank - 1> digits_{{{1, 0}}};
  std::size_t count_ = 1;
};

/// A rectangle of elements: its size, and the position of its first element.
struct Rect {
  int64_t rows = 0;
  int64_t cols = 0;
  int64_t first_row = 0;
  int64_t first_col = 0;

  bool empty() const { return rows == 0 || cols == 0; }
};

/// A rectangle of an operand, with its layout in memory. Element (r, c) of the operand lies at base_bytes +
/// row_axis.offset_bytes(r) + col_axis.offset_bytes(c).
struct Region {
  DType dtype = DType::F32;
  int64_t base_bytes = 0;
  Axis row_axis;
  Axis col_axis;
  Rect rect;

  /// Returns the address of an element, whose row and column count from the rectangle's corner.
  int64_t offset_bytes(int64_t row, int64_t col) const {
    return base_bytes + row_axis.offset_bytes(rect.first_row + row) + col_axis.offset_bytes(rect.first_col + col);
  }

  /// Returns a rectangle of a tile. Throws a Fault, which calls the operand `name`, if the rectangle does not fit.
  static Region of(const Tile& tile, const Rect& rect, std::string_view name);
  /// Returns a rectangle of a window, and throws likewise. `fold` says which of the window's dimensions count rows: for
  /// Nd all but the last, and for Dn only the last but one.
  static Region of(const Window& window, Layout fold, const Rect& rect, std::string_view name);
  static Region dense(DType dtype, int64_t rows, int64_t cols);
};

/// The rows and columns of a window once it is folded to two dimensions.
Rect folded_shape(const Window& window, Layout fold);

}  // namespace ptosim::isa
