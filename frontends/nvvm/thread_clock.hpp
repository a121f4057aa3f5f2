// Order among the threads of a GPU's block, and the barriers between them.
#pragma once

#include <algorithm>

#include "sim/api/clock.hpp"
#include "sim/api/finding.hpp"

namespace ptosim::nvvm {

/// Each thread and each barrier has a slot, which is one track of a Clock. A thread counts its signals there, and a
/// barrier its completed phases. Some ops order threads without ordering their accesses, so there are two clocks.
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
  /// Whether that comes first in every schedule.
  bool follows(const sim::Epoch& epoch) const { return order_.covers(epoch); }
  /// Whether an access made there is ordered before those made here.
  bool sees(const sim::Epoch& epoch) const { return memory_.covers(epoch); }
  void join(const ThreadClock& other, bool with_memory) {
    order_.join(other.order_);
    if (with_memory) memory_.join(other.memory_);
  }
  /// Each of `takers` learns what all of `givers` know, among which it must be.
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
  sim::Epoch epoch;  // Where it has finished.
  sim::OpInstance origin;

  /// "nvvm.barrier of thread 3".
  std::string name() const { return fmt::format("{} of thread {}", origin.site->op, thread); }
  /// A finding here, whose message is the name, `what` and the iteration.
  sim::Finding finding(sim::FindingKind kind, std::string_view what) const {
    return sim::Finding::at(*origin.site, kind, fmt::format("{} {}{}", name(), what, origin.in_iteration()));
  }
  sim::Note note(std::string_view what) const {
    return {origin.location(), fmt::format("{} {}{}", name(), what, origin.in_iteration())};
  }
  /// For what leaves the rest of the run undefined.
  [[noreturn]] void fail(sim::FindingKind kind, std::string_view what, const std::vector<sim::Note>& notes = {}) const {
    sim::Finding fault = finding(kind, what);
    fault.notes.insert(fault.notes.end(), notes.begin(), notes.end());
    throw sim::Error(std::move(fault));
  }
};

/// A thread, at the op that it runs.
struct Party {
  explicit Party(int thread) : thread(thread), clock(thread, 1) {}

  ThreadStep step() const { return {thread, clock.now(), origin}; }

  int thread;
  ThreadClock clock;
  sim::OpInstance origin;
};

/// Why a thread cannot go on.
struct Stall {
  /// The likeliest cause of a deadlock comes first.
  enum class Lack : uint8_t { Bytes, SomeArrivals, AllArrivals };

  Lack lack = Lack::SomeArrivals;
  std::string cause;
  std::vector<sim::Note> notes;
};

struct ThreadFindings {
  sim::FindingLog certain;
  sim::FindingLog strict;  // What PTX does not promise, but kernels are known to rely on.
};

}  // namespace ptosim::nvvm
