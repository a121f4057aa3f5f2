// Merges the many small accesses of one op inside a vector function into a few strided ranges.
#pragma once

#include "isa/types/footprint.hpp"

namespace ptosim::sim {

/// A set of bytes that grows by runs, which is quickest if they come in ascending order.
class MergedFootprint {
 public:
  void add(int64_t begin, int64_t end) {
    if (!runs_.empty() && begin >= runs_.back().begin && begin <= runs_.back().end) {
      repeats_ = repeats_ || begin < runs_.back().end;
      runs_.back().end = std::max(runs_.back().end, end);
      return;
    }
    is_sorted_ = is_sorted_ && (runs_.empty() || begin > runs_.back().end);
    runs_.push_back({begin, end});
  }

  bool empty() const { return runs_.empty(); }
  /// Returns the bytes as ranges in ascending order.
  isa::StridedRanges ranges();
  /// Returns whether some byte was added twice. Call ranges() first.
  bool repeats() const { return repeats_; }

 private:
  isa::RecycledVector<isa::ByteRange> runs_;
  bool is_sorted_ = true;
  bool repeats_ = false;
};

}  // namespace ptosim::sim
