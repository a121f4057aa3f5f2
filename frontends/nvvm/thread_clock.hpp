// The types that report on the happens-before order among the threads and barriers of a GPU's thread block.
#pragma once

#include "sim/api/finding.hpp"
#include "sim/simt/thread_clock.hpp"

namespace ptosim::nvvm {

using sim::ThreadClock;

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
