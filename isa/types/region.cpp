#include "isa/types/region.hpp"

#include <algorithm>

#include "isa/support/fault.hpp"

namespace ptosim::isa {
namespace {

// No buffer is this large. Saturating here keeps every later sum of offsets inside int64_t.
constexpr int64_t kFarBytes = int64_t{1} << 56;

int64_t saturating_product(int64_t a, int64_t b) {
  int64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? kFarBytes : std::clamp(product, -kFarBytes, kFarBytes);
}

bool leaves(int64_t first, int64_t count, int64_t size) {
  return first < 0 || count < 0 || first > size || count > size - first;
}

/// Whether a window's dimension, counted from the outermost, folds into the columns.
bool folds_into_cols(const Window& window, std::size_t dim, Layout fold) {
  // For each layout, whether each dimension counts rows (r) or columns (c), innermost first.
  constexpr std::array<std::string_view, kNames<Layout>.size()> kCounts{"crrrr", "crccc", "crrcc",
                                                                        "rccrr", "crcrr", "rcrcc"};
  return kCounts[index_of(fold)][window.rank - 1 - dim] == 'c';
}

}  // namespace

void Axis::add(int64_t radix, int64_t stride_bytes) {
  Digit& last = digits_[count_ - 1];
  if (last.radix == 1) {
    last = {radix, stride_bytes};
  } else if (saturating_product(last.radix, last.stride_bytes) == stride_bytes) {
    last.radix = saturating_product(last.radix, radix);
  } else if (radix != 1) {
    digits_[count_++] = {radix, stride_bytes};
  }
}

Region Region::of(const Tile& tile, const Rect& rect, std::string_view name) {
  if (leaves(rect.first_row, rect.rows, tile.rows) || leaves(rect.first_col, rect.cols, tile.cols)) {
    throw out_of_bounds("{}x{} elements at ({}, {}) leave {}, a {}x{} tile", rect.rows, rect.cols, rect.first_row,
                        rect.first_col, name, tile.rows, tile.cols);
  }
  Region region{.dtype = tile.dtype, .base_bytes = std::clamp(tile.address, -kFarBytes, kFarBytes), .rect = rect};
  const int64_t element = size_of(tile.dtype);
  const auto [rows, cols] = tile.stored_shape();
  // A tile that is thinner than a fractal, such as the vector of a gemv, is stored without the rest of it.
  const int64_t inner_rows = std::max<int64_t>(std::min(tile.fractal_shape()[0], rows), 1);
  const int64_t inner_cols = std::max<int64_t>(std::min(tile.fractal_shape()[1], cols), 1);
  const int64_t fractal = inner_rows * inner_cols * element;
  const bool inner_by_rows = tile.boxing != Boxing::ColMajor;
  region.row_axis.add(inner_rows, inner_by_rows ? inner_cols * element : element);
  region.col_axis.add(inner_cols, inner_by_rows ? element : inner_rows * element);
  const bool by_rows = tile.order == Order::RowMajor;
  region.row_axis.add(ceil_div(rows, inner_rows), by_rows ? inner_rows * cols * element : fractal);
  region.col_axis.add(ceil_div(cols, inner_cols), by_rows ? fractal : inner_cols * rows * element);
  if (tile.compact == Compact::Normal && !tile.is_subview() && !rect.empty() &&
      region.offset_bytes(rect.rows - 1, rect.cols - 1) - region.base_bytes >= rows * cols * element) {
    throw out_of_bounds("{}x{} elements at ({}, {}) leave {}, which is compact and holds {}x{}", rect.rows, rect.cols,
                        rect.first_row, rect.first_col, name, rows, cols);
  }
  return region;
}

Rect folded_shape(const Window& window, Layout fold) {
  Rect shape{.rows = 1, .cols = 1};
  for (std::size_t dim = 0; dim < window.rank; ++dim) {
    int64_t& side = folds_into_cols(window, dim, fold) ? shape.cols : shape.rows;
    side = saturating_product(side, std::max<int64_t>(window.dims[dim].size, 0));
  }
  return shape;
}

Region Region::of(const Window& window, Layout fold, const Rect& rect, std::string_view name) {
  Region region{.dtype = window.dtype, .rect = rect};
  if (rect.empty()) return region;
  const Rect shape = folded_shape(window, fold);
  if (leaves(0, rect.rows, shape.rows) || leaves(0, rect.cols, shape.cols)) {
    throw out_of_bounds("{}x{} elements leave {}, a {}x{} window", rect.rows, rect.cols, name, shape.rows, shape.cols);
  }
  region.base_bytes = std::clamp(window.base.offset_bytes, -kFarBytes, kFarBytes);
  Rect left = rect;
  for (std::size_t dim = window.rank; dim-- > 0;) {
    const auto& [size, stride, start, view_size] = window.dims[dim];
    const bool in_cols = folds_into_cols(window, dim, fold);
    int64_t& remaining = in_cols ? left.cols : left.rows;
    const int64_t touched = std::min(size, remaining);
    remaining = (remaining - 1) / size + 1;
    if (leaves(start, touched, view_size)) {
      throw out_of_bounds("{} takes {} elements from index {} in dimension {} of its view, which has {}", name, touched,
                          start, dim, view_size);
    }
    const int64_t stride_bytes = saturating_product(stride, size_of(window.dtype));
    if (stride < 0 || saturating_product(start + touched - 1, stride_bytes) == kFarBytes) {
      throw out_of_bounds("{} has the stride {} in dimension {}, which no buffer can hold", name, stride, dim);
    }
    region.base_bytes += start * stride_bytes;
    (in_cols ? region.col_axis : region.row_axis).add(touched, stride_bytes);
  }
  return region;
}

Pointer Window::corner() const {
  Pointer result = base;
  result.offset_bytes = std::clamp(base.offset_bytes, -kFarBytes, kFarBytes);
  for (std::size_t dim = 0; dim < rank; ++dim) {
    result.offset_bytes += saturating_product(dims[dim].start, saturating_product(dims[dim].stride, size_of(dtype)));
  }
  return result;
}

int64_t Window::count() const {
  if (std::ranges::count(dims, kDynamic, &Dim::size) > 0) return kDynamic;
  const Rect shape = folded_shape(*this, Layout::Nd);
  return saturating_product(shape.rows, shape.cols);
}

Region Region::dense(DType dtype, int64_t rows, int64_t cols) {
  Region region{.dtype = dtype, .rect = {rows, cols}};
  region.row_axis.add(rows, cols * size_of(dtype));
  region.col_axis.add(cols, size_of(dtype));
  return region;
}

}  // namespace ptosim::isa
