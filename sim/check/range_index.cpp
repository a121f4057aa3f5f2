#include "sim/check/range_index.hpp"

#include <bit>

namespace ptosim::sim {

RangeIndex::Shape RangeIndex::Shape::of(const isa::StridedRange& range) {
  const auto max_run = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(range.run)));
  return {range.count == 1 ? max_run : range.stride, max_run,
          static_cast<int>(std::bit_width(static_cast<uint64_t>(range.count - 1)))};
}

// A range can start before its buffer only if it is a whole table from which indices select.
int64_t RangeIndex::Shape::order_of(int64_t begin) const {
  begin = std::max<int64_t>(begin, 0);
  const int64_t row = begin / pitch;
  return order_at(row >> row_bits, begin % pitch) + (row & ((int64_t{1} << row_bits) - 1));
}

RangeIndex::Shape::Place RangeIndex::Shape::place_of(int64_t order) const {
  const int64_t band = (order >> row_bits) / pitch;
  const int64_t column = (order >> row_bits) % pitch;
  return {band, column, ((band << row_bits) + order - order_at(band, column)) * pitch + column};
}

RangeIndex::Area RangeIndex::Shape::area_around(const isa::StridedRange& range) const {
  const int64_t band_bytes = pitch << row_bits;
  const int64_t reach = band_bytes - pitch + max_run - 1;
  const int64_t width = range.stride % pitch == 0 ? range.run : range.end() - range.begin;
  const int64_t first_column = ((range.begin - max_run + 1) % pitch + pitch) % pitch;
  return {std::max<int64_t>(range.begin - reach, 0) / band_bytes, (range.end() - 1) / band_bytes, first_column,
          first_column + std::min(width + max_run - 1, pitch)};
}

}  // namespace ptosim::sim
