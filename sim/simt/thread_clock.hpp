// The happens-before order among threads.
#pragma once

#include <algorithm>

#include "sim/api/clock.hpp"

namespace ptosim::sim {

/// The vector clock of a thread or a barrier. Each of them has a slot, which is one track of a Clock: a thread
/// counts its signals there, and a barrier its completed phases. Some ops order threads without ordering their memory
/// accesses, so this class holds one clock for each of the two orders.
class ThreadClock {
 public:
  ThreadClock(int slot, uint32_t count) : now_(epoch_of(slot, count)), order_(now_.core), memory_(now_.core) {
    stamp();
  }

  static Epoch epoch_of(int slot, uint32_t count) {
    return {slot / int{kTrackCount}, static_cast<Track>(slot % kTrackCount), count};
  }
  const Epoch& now() const { return now_; }
  void tick() {
    ++now_.count;
    stamp();
  }
  /// Returns whether the epoch comes before this point in every schedule.
  bool follows(const Epoch& epoch) const { return order_.covers(epoch); }
  /// Returns whether a memory access at the epoch is ordered before the accesses at this point.
  bool sees(const Epoch& epoch) const { return memory_.covers(epoch); }
  void join(const ThreadClock& other, bool with_memory) {
    order_.join(other.order_);
    if (with_memory) memory_.join(other.memory_);
  }
  /// Sets each of `takers` to the join of all `givers`. Every taker must also be a giver.
  static void meet(const std::vector<const ThreadClock*>& givers, const std::vector<ThreadClock*>& takers,
                   bool with_memory) {
    std::vector<const Clock*> clocks(givers.size());
    for (Clock ThreadClock::*part : {&ThreadClock::order_, &ThreadClock::memory_}) {
      std::ranges::transform(givers, clocks.begin(), [&](const ThreadClock* giver) { return &(giver->*part); });
      const Clock all = Clock::join_all(clocks);
      for (ThreadClock* taker : takers) (taker->*part).adopt(all);
      if (!with_memory) return;
    }
  }

 private:
  void stamp() {
    order_.advance(now_.track, now_.count);
    memory_.advance(now_.track, now_.count);
  }

  Epoch now_;
  Clock order_;
  Clock memory_;
};

}  // namespace ptosim::sim
