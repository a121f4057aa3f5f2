#include "isa/types/footprint.hpp"

#include <algorithm>

#include "isa/support/fault.hpp"

namespace ptosim::isa {
namespace {

/// One level of a lattice of offsets: `count` positions, `stride` bytes apart.
struct Repeat {
  int64_t count;
  int64_t stride;
};

/// A stretch of an axis whose offsets form a two-level lattice.
struct Stretch {
  int64_t offset;
  Repeat inner;
  Repeat outer;
};

/// Throws a Fault once a footprint has too many parts. A window that no tile bounds, such as that of a tprefetch, could
/// have any number.
void require_room(std::size_t parts) {
  constexpr std::size_t kMaxParts = 1 << 20;
  if (parts == kMaxParts) throw invalid("an operand has more than {} separate parts", kMaxParts);
}

RecycledVector<Stretch> stretches(const Axis& axis, int64_t first, int64_t count) {
  const auto [radix, stride] = axis.digit(0);
  if (axis.digit_count() == 1) return {{first * stride, {count, stride}, {1, 0}}};
  RecycledVector<Stretch> result;
  for (int64_t at = first, end = first + count; at < end;) {
    const int64_t length = std::min(radix - at % radix, end - at);
    int64_t whole = length == radix ? (end - at) / radix : 1;
    const auto [outer_radix, outer_stride] = axis.digit(1);
    if (axis.digit_count() > 2) whole = std::min(whole, outer_radix - at / radix % outer_radix);
    require_room(result.size());
    result.push_back({axis.offset_bytes(at), {length, stride}, {whole, outer_stride}});
    at += length * whole;
  }
  return result;
}

/// Adds the ranges of a lattice of elements, in as few as its strides allow.
void add_lattice(int64_t begin, int64_t run, std::array<Repeat, 4> repeats, StridedRanges& ranges) {
  std::ranges::sort(repeats, {}, &Repeat::stride);
  std::size_t levels = 0;
  for (const Repeat repeat : repeats) {
    if (repeat.count == 1) continue;
    if (levels == 0 && repeat.stride <= run) {
      run += (repeat.count - 1) * repeat.stride;
    } else if (levels > 0 && repeat.stride == repeats[levels - 1].count * repeats[levels - 1].stride) {
      repeats[levels - 1].count *= repeat.count;
    } else {
      repeats[levels++] = repeat;
    }
  }
  std::fill(repeats.begin() + levels, repeats.end(), Repeat{1, 0});
  // The level with the greatest count becomes the range's stride. Each position of the other levels gets its own range.
  std::swap(repeats[0], *std::ranges::max_element(repeats, {}, &Repeat::count));
  for (int64_t i = 0; i < repeats[1].count; ++i) {
    for (int64_t j = 0; j < repeats[2].count; ++j) {
      for (int64_t k = 0; k < repeats[3].count; ++k) {
        const int64_t offset = i * repeats[1].stride + j * repeats[2].stride + k * repeats[3].stride;
        require_room(ranges.size());
        ranges.push_back({begin + offset, run, repeats[0].count, repeats[0].stride});
      }
    }
  }
}

/// The number of the first run that ends after `offset`; `count` or more if there is none.
int64_t first_run_past(const StridedRange& range, int64_t offset) {
  const int64_t beyond = offset - range.begin - range.run;
  if (beyond < 0) return 0;
  return range.count == 1 ? 1 : beyond / range.stride + 1;
}

}  // namespace

StridedRanges footprint(const Region& region) {
  StridedRanges ranges;
  const Rect& rect = region.rect;
  if (rect.empty()) return ranges;
  const RecycledVector<Stretch> col_stretches = stretches(region.col_axis, rect.first_col, rect.cols);
  for (const Stretch& rows : stretches(region.row_axis, rect.first_row, rect.rows)) {
    for (const Stretch& cols : col_stretches) {
      add_lattice(region.base_bytes + rows.offset + cols.offset, size_of(region.dtype),
                  {rows.inner, rows.outer, cols.inner, cols.outer}, ranges);
    }
  }
  return ranges;
}

ByteRange hull_of(std::span<const StridedRange> ranges) {
  return {std::ranges::min(ranges, {}, &StridedRange::begin).begin,
          std::ranges::max(ranges, {}, &StridedRange::end).end()};
}

std::optional<ByteRange> first_overlap(const StridedRange& a, const StridedRange& b) {
  if (a.count > b.count) return first_overlap(b, a);
  const int64_t first = first_run_past(a, b.begin);
  // With equal strides, every run of `a` has the same position relative to the runs of `b`, so two runs are enough to
  // test.
  const int64_t last = a.stride == b.stride ? std::min(a.count, first + 2) : a.count;
  for (int64_t i = first; i < last; ++i) {
    const int64_t a_begin = a.begin + i * a.stride;
    const int64_t j = first_run_past(b, a_begin);
    if (j >= b.count) break;
    const int64_t b_begin = b.begin + j * b.stride;
    if (b_begin < a_begin + a.run) {
      return ByteRange{std::max(a_begin, b_begin), std::min(a_begin + a.run, b_begin + b.run)};
    }
  }
  return std::nullopt;
}

}  // namespace ptosim::isa
