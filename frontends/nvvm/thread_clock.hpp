// The happens-before order among the threads and barriers of a GPU's thread block, and the types that report on it.
#pragma once

#include <algorithm>

#include "sim/api/clock.hpp"
#include "sim/api/finding.hpp"

namespace ptosim::nvvm {

/// The vector clock of a thread or a barrier. Each of them has a slot, which is one track of a sim::Clock: a thread
/// counts its signals there, and a barrier its completed phases. Some ops order threads without ordering their memory
/// accesses, so this class holds one clock for each of the two orders.
class ThreadClock {
 public:
  ThreadClock(int slot, uint32_t count)
      : now_{slot / int{sim::kTrackCount}, static_cast<sim::Track>(slot % sim::kTrackCount), count},
        order_(now_.core),
        memory_(now_.core) {
    stamp();
  }

  const sim::Epoch& now() const { return now_; }
  void tick() {
    ++now_.count;
    stamp();
  }
  /// Returns whether the epoch comes before this point in every schedule.
  bool follows(const sim::Epoch& epoch) const { return order_.covers(epoch); }
  /// Returns whether a memory access at the epoch is ordered before the accesses at this point.
  bool sees(const sim::Epoch& epoch) const { return memory_.covers(epoch); }
  void join(const ThreadClock& other, bool with_memory) {
    order_.join(other.order_);
    if (with_memory) memory_.join(other.memory_);
  }
  /// Sets each of `takers` to the join of all `givers`. Every taker must also be a giver.
  static void meet(const std::vector<const ThreadClock*>& givers, const std::vector<ThreadClock*>& takers,
                   bool with_memory) {
    std::vector<const sim::Clock*> clocks(givers.size());
    for (sim::Clock ThreadClock::*part : {&ThreadClock::order_, &ThreadClock::memory_}) {
      std::ranges::transform(givers, clocks.begin(), [&](const ThreadClock* giver) { return &(giver->*part); });
      const sim::Clock all = sim::Clock::join_all(clocks);
      for (ThreadClock* taker : takers) (taker->*part).adopt(all);
      if (!with_memory) return;
    }
  }

 private:
  void stamp() {
    order_.advance(now_.track, now_.count);
    memory_.advance(now_.track, now_.count);
  }

  sim::Epoch now_;
  sim::Clock order_;
  sim::Clock memory_;
};

/// One op of one thread.
struct ThreadStep {
  int thread = 0;
  sim::Epoch epoch;  // The epoch at which the op has finished.
  sim::OpInstance origin;

  /// Names the op for a message, as in "nvvm.barrier of thread 3".
  std::string name() const { return fmt::format("{} of thread {}", origin.site->op, thread); }
  /// Makes a finding at this op. Its message is name(), then `what`, then the loop iteration.
  sim::Finding finding(sim::FindingKind kind, std::string_view what) const {
    return sim::Finding::at(*origin.site, kind, fmt::format("{} {}{}", name(), what, origin.in_iteration()));
  }
  sim::Note note(std::string_view what) const {
    return {origin.location(), fmt::format("{} {}{}", name(), what, origin.in_iteration())};
  }
  /// Throws a finding at this op, for a fault that leaves the rest of the run undefined.
  [[noreturn]] void fail(sim::FindingKind kind, std::string_view what, const std::vector<sim::Note>& notes = {}) const {
    sim::Finding fault = finding(kind, what);
    fault.notes.insert(fault.notes.end(), notes.begin(), notes.end());
    throw sim::Error(std::move(fault));
  }
};

/// A thread as the barriers and the memory see it: its id, its clock and the op that it is running.
struct ThreadState {
  explicit ThreadState(int thread) : thread(thread), clock(thread, 1) {}

  ThreadStep step() const { return {thread, clock.now(), origin}; }

  int thread;
  ThreadClock clock;
  sim::OpInstance origin;
};

/// Why a thread cannot go on.
struct BlockedReason {
  /// What the barrier is missing. The likeliest cause of a deadlock comes first.
  enum class Lack : uint8_t { Bytes, SomeArrivals, AllArrivals };

  Lack lack = Lack::SomeArrivals;
  std::string cause;
  std::vector<sim::Note> notes;
};

/// The findings of a run, split into those that are always reported and those that need --strict.
struct ThreadFindings {
  sim::FindingLog certain;
  sim::FindingLog strict;  // Reliance on behaviour that PTX does not promise, but that real kernels are known to use.
};

}  // namespace ptosim::nvvm
