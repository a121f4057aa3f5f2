#include "isa/types/view.hpp"

#include <algorithm>

namespace ptosim::isa {

Staged::Staged(DType dtype, int64_t rows, int64_t cols, Contents contents)
    : bytes_(rows * cols * size_of(dtype)), view_(View::dense(bytes_.data(), dtype, rows, cols)) {
  if (contents == kZeros) std::fill_n(bytes_.data(), rows * cols * size_of(dtype), std::byte{});
}

Staged::Staged(const View& source) : Staged(source.dtype(), source.rows(), source.cols(), kUndefined) {
  copy(view_, source);
}

View View::transposed() const {
  const Rect& rect = region.rect;
  return {memory,
          {dtype(),
           region.base_bytes,
           region.col_axis,
           region.row_axis,
           {rect.cols, rect.rows, rect.first_col, rect.first_row}}};
}

View View::every_col(int64_t first, int64_t step, int64_t count) const {
  View result = *this;
  result.region.base_bytes += region.col_axis.offset_bytes(region.rect.first_col + first);
  result.region.col_axis = Axis();
  result.region.col_axis.add(count, step * region.col_axis.digit(0).stride_bytes);
  result.region.rect.first_col = 0;
  result.region.rect.cols = count;
  return result;
}

void spoil(const View& dst, std::byte garbage) { fill(dst, {dst.dtype(), repeated(garbage)}); }

}  // namespace ptosim::isa
