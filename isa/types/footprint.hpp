// The bytes that a region touches, as a few strided ranges, so that checking costs time per op and not per byte.
#pragma once

#include <optional>
#include <span>

#include "isa/support/recycling.hpp"
#include "isa/types/region.hpp"

namespace ptosim::isa {

/// The bytes from `begin` up to, but not including, `end`.
struct ByteRange {
  int64_t begin = 0;
  int64_t end = 0;

  bool operator==(const ByteRange&) const = default;
};

/// Evenly spaced bytes: `count` runs of `run` bytes, whose starts are `stride` apart. Runs never touch each other, and
/// a single run has stride 0.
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

/// Returns the range from the lowest byte of all the ranges to the highest. `ranges` must not be empty.
ByteRange hull_of(std::span<const StridedRange> ranges);

/// Returns the lowest run of bytes that lies in both ranges, if they overlap.
std::optional<ByteRange> first_overlap(const StridedRange& a, const StridedRange& b);

}  // namespace ptosim::isa
