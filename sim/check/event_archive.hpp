// What a report needs of past events, in a few bytes each and on disk once there are many. A launch can touch millions
// of places in GM, and any of them may turn out to race at its very end.
#pragma once

#include "sim/api/event.hpp"
#include "sim/support/spilling_vector.hpp"

namespace ptosim::sim {

class EventArchive {
 public:
  /// Returns false, and keeps nothing, unless the event comes after the others of its track.
  bool add(const Event& event);
  /// Sets the block, the numbers and the loop trips of an event that has the mark of one that was added.
  void complete(Event& event) const;

 private:
  struct Page {
    uint32_t first_count = 0;
    std::vector<std::byte> bytes;  // Empty once they are in the file.
    int64_t offset = 0;
    std::size_t size = 0;
  };
  struct Journal {
    uint32_t latest_count = 0;
    std::vector<Page> pages;
  };

  static std::size_t number_of(const Epoch& epoch) { return epoch.core * kTrackCount + isa::index_of(epoch.track); }

  std::vector<Journal> journals_;
  Spill spill_;
};

}  // namespace ptosim::sim
