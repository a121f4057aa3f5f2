// Compact storage for past events. A launch can touch millions of places in GM, and any of them may turn out to race at
// its very end.
#pragma once

#include "sim/api/event.hpp"
#include "sim/support/spilling_vector.hpp"

namespace ptosim::sim {

/// Keeps what a report needs to know of each event, in a few bytes each, and on disk once there are many.
class EventArchive {
 public:
  /// Archives an event. Returns false, and keeps nothing, unless it is later than every archived event of its track.
  bool add(const Event& event);
  /// Restores the block, the issue and record numbers and the loop trips of an event, from the archived event with the
  /// same epoch.
  void complete(Event& event) const;

 private:
  /// Consecutive events of one track, encoded as variable-length integers.
  struct Page {
    uint32_t first_count = 0;
    std::vector<std::byte> bytes;  // Empty once they are in the file.
    int64_t offset = 0;
    std::size_t size = 0;
  };
  /// The archived events of one track of one core.
  struct Journal {
    uint32_t latest_count = 0;
    std::vector<Page> pages;
  };

  static std::size_t number_of(const Epoch& epoch) { return epoch.core * kTrackCount + isa::index_of(epoch.track); }

  std::vector<Journal> journals_;
  SpillStore spill_;
};

}  // namespace ptosim::sim
