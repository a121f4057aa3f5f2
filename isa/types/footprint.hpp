// The bytes that a region touches, as a few strided ranges, so that checking costs time per op and not per byte.
#pragma once

#include <optional>
#include <span>

#include "isa/support/recycling.hpp"
#include "isa/types/region.hpp"

namespace ptosim::isa {

struct ByteRange {
  int64_t begin = 0;
  int64_t end = 0;

  bool operator==(const ByteRange&) const = default;
};

/// `count` runs of `run` bytes, each `stride` after the last. Runs never meet, and a single run has stride 0.
struct StridedRange {
  int64_t begin = 0;
  int64_t run = 0;
  int64_t count = 1;
  int64_t stride = 0;

  int64_t end() const { return begin + (count - 1) * stride + run; }
  bool operator==(const StridedRange&) const = default;
};

using StridedRanges = RecycledVector<StridedRange>;

StridedRanges footprint(const Region& region);

/// From the first byte of any to the last. There must be one.
ByteRange hull_of(std::span<const StridedRange> ranges);

/// The lowest run of bytes that both hold.
std::optional<ByteRange> first_overlap(const StridedRange& a, const StridedRange& b);

}  // namespace ptosim::isa
