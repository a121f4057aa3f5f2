#include "isa/types/view.hpp"

namespace ptosim::isa {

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

}  // namespace ptosim::isa
