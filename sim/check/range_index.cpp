#include "sim/check/range_index.hpp"

#include <bit>

namespace ptosim::sim {

StripeIndex::Shape StripeIndex::Shape::of(const isa::Stripe& stripe) {
  const auto max_run = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(stripe.run)));
  return {stripe.count == 1 ? max_run : stripe.stride, max_run,
          static_cast<int>(std::bit_width(static_cast<uint64_t>(stripe.count - 1)))};
}

// Only the whole of a table that indices pick from can start before its buffer.
int64_t StripeIndex::Shape::order_of(int64_t begin) const {
  begin = std::max<int64_t>(begin, 0);
  const int64_t row = begin / pitch;
  return order_at(row >> row_bits, begin % pitch) + (row & ((int64_t{1} << row_bits) - 1));
}

StripeIndex::Shape::Place StripeIndex::Shape::place_of(int64_t order) const {
  const int64_t band = (order >> row_bits) / pitch;
  const int64_t column = (order >> row_bits) % pitch;
  return {band, column, ((band << row_bits) + order - order_at(band, column)) * pitch + column};
}

StripeIndex::Area StripeIndex::Shape::area_around(const isa::Stripe& stripe) const {
  const int64_t band_bytes = pitch << row_bits;
  const int64_t reach = band_bytes - pitch + max_run - 1;
  const int64_t width = stripe.stride % pitch == 0 ? stripe.run : stripe.end() - stripe.begin;
  const int64_t first_column = ((stripe.begin - max_run + 1) % pitch + pitch) % pitch;
  return {std::max<int64_t>(stripe.begin - reach, 0) / band_bytes, (stripe.end() - 1) / band_bytes, first_column,
          first_column + std::min(width + max_run - 1, pitch)};
}

}  // namespace ptosim::sim
