// Where the elements of an operand lie in memory. Plain tiles, fractal tiles and GM windows all reduce to this.
#pragma once

#include <array>

#include "isa/types/operand.hpp"

namespace ptosim::isa {

/// Maps a row or a column number to a byte offset, by writing it in mixed radix and giving each digit a stride.
class Axis {
 public:
  struct Digit {
    int64_t radix;
    int64_t stride_bytes;
  };

  /// Digits are added innermost first. The outermost one never wraps.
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

struct Rect {
  int64_t rows = 0;
  int64_t cols = 0;
  int64_t first_row = 0;
  int64_t first_col = 0;

  bool empty() const { return rows == 0 || cols == 0; }
};

/// A rectangle of an operand. Element (r, c) lies at base + rows.offset_bytes(r) + cols.offset_bytes(c).
struct Region {
  DType dtype = DType::F32;
  int64_t base_bytes = 0;
  Axis row_axis;
  Axis col_axis;
  Rect rect;

  /// Counted from the rectangle's corner.
  int64_t offset_bytes(int64_t row, int64_t col) const {
    return base_bytes + row_axis.offset_bytes(rect.first_row + row) + col_axis.offset_bytes(rect.first_col + col);
  }

  /// Both throw a Fault if the rectangle leaves the operand. `name` is the operand's, for that message.
  static Region of(const Tile& tile, const Rect& rect, std::string_view name);
  /// `fold` says which of a window's dimensions count rows: for Nd all but the last, for Dn only the one before it.
  static Region of(const Window& window, Layout fold, const Rect& rect, std::string_view name);
  static Region dense(DType dtype, int64_t rows, int64_t cols);
};

/// The rows and columns of a window once it is folded to two dimensions.
Rect folded_shape(const Window& window, Layout fold);

}  // namespace ptosim::isa
