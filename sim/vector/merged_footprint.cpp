#include "sim/vector/merged_footprint.hpp"

#include <algorithm>
#include <utility>

namespace ptosim::sim {

isa::StridedRanges MergedFootprint::ranges() {
  if (!std::exchange(is_sorted_, true)) {
    isa::RecycledVector<isa::ByteRange> unsorted = std::exchange(runs_, {});
    std::ranges::sort(unsorted, {}, &isa::ByteRange::begin);
    for (const auto& [begin, end] : unsorted) add(begin, end);
  }
  isa::StridedRanges ranges;
  for (const auto& [begin, end] : runs_) {
    isa::StridedRange* last = ranges.empty() ? nullptr : &ranges.back();
    if (last == nullptr || last->run != end - begin ||
        (last->count > 1 && begin != last->begin + last->count * last->stride)) {
      ranges.push_back({begin, end - begin});
    } else if (++last->count == 2) {
      last->stride = begin - last->begin;
    }
  }
  return ranges;
}

}  // namespace ptosim::sim
