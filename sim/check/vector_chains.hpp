// A3's vector pipe needs no barrier between an op that writes a long tile and one that reads it: by the time that the
// second reaches an element, the first has written it. Such links compose, element by element.
#pragma once

#include "sim/api/event.hpp"

namespace ptosim::sim {

/// Whether the bytes are contiguous, and span the 16 repeats from which ptoas omits the barrier.
inline bool is_long_tile(const isa::StridedRange& bytes) {
  constexpr int64_t kSafeChainRepeats = 16;
  return bytes.count == 1 && bytes.run > (kSafeChainRepeats - 1) * isa::kRepeatBytes;
}

/// Whether it is an element-wise op that writes a long tile, which is then its first touch.
inline bool passes_long_tile_on(const Event& event) {
  return event.pacing.in_step != 0 && !event.touches.empty() && is_long_tile(event.touches.front().bytes);
}

/// Whether an event reads or writes these bytes as one whole operand, and leaves no garbage in them.
bool reads_whole(const Event& event, const ByteAccess& tile);
bool writes_whole(const Event& event, const ByteAccess& tile);

/// The ops of one vector pipe that another follows element by element, by the counts of their marks.
class Chain {
 public:
  bool holds(uint32_t count) const;

 private:
  friend class VectorChains;

  /// The counts from the first to the last.
  using Run = std::pair<uint32_t, uint32_t>;

  /// Sorts and joins the runs, and drops those that have finished.
  void tidy(uint32_t finished);

  isa::RecycledVector<Run> runs_;
};

/// Follows the chains on one vector pipe.
class VectorChains {
 public:
  /// Takes the pipe's events in order, with how many of them have finished. The result holds until the next call.
  const Chain& add(const Event& event, uint32_t finished);

 private:
  /// A long tile whose writer may still be running.
  struct Result {
    ByteAccess tile;
    uint32_t writer = 0;
    Chain chain;  // What the writer follows.
  };

  std::vector<Result> results_;
  Chain latest_;
};

}  // namespace ptosim::sim
