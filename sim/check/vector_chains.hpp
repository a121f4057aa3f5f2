// Chains of vector ops that need no barriers on A3. An op that reads a long tile needs no barrier after the op that
// writes it: by the time that the reader reaches an element, the writer has written it. Such links combine into chains,
// element by element.
#pragma once

#include "isa/library_effects.hpp"
#include "sim/api/event.hpp"

namespace ptosim::sim {

using isa::is_long_tile;
using isa::kSafeChainRepeats;

/// Returns whether the event is an element-wise op that writes a long tile, which is then its first touch.
inline bool passes_long_tile_on(const Event& event) {
  return event.barrier_facts.in_step != 0 && !event.touches.empty() && is_long_tile(event.touches.front().bytes);
}

/// Whether an event reads or writes these bytes as one whole operand, and leaves no garbage in them.
bool reads_whole(const Event& event, const ByteAccess& tile);
bool writes_whole(const Event& event, const ByteAccess& tile);

/// The earlier ops of a vector pipe that one op follows element by element, identified by the counts of their epochs.
class Chain {
 public:
  bool holds(uint32_t count) const;

 private:
  friend class VectorChains;
  friend class VectorSources;

  /// A range of counts, with both ends included.
  using Run = std::pair<uint32_t, uint32_t>;

  /// Sorts and joins the runs, and drops those that have finished.
  void tidy(uint32_t finished);
  /// Adds the ops of another chain, and those from `first` to `last`.
  void add(const Chain& other, uint32_t first, uint32_t last);

  isa::RecycledVector<Run> runs_;
};

/// Follows the chains on one vector pipe.
class VectorChains {
 public:
  /// Takes the pipe's next event, and returns the chain that it follows, which is valid until the next call. `finished`
  /// is the number of the pipe's operations that have finished.
  const Chain& add(const Event& event, uint32_t finished);

 private:
  /// A long tile whose writer may still be running.
  struct Result {
    ByteAccess tile;
    uint32_t writer = 0;
    Chain chain;  // The ops that the writer follows.
  };

  std::vector<Result> results_;
  Chain latest_;
};

}  // namespace ptosim::sim
