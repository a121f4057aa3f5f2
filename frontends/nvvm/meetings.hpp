// The ops at which threads wait for each other: within a warp, or at one of the block's numbered barriers.
#pragma once

#include "frontends/nvvm/threads.hpp"

namespace ptosim::nvvm {

/// Runs bar.warp.sync and elect.sync, at which the lanes that a mask names wait for each other.
class WarpMeetings {
 public:
  /// Which of the two ops a thread is at. It meets only threads with the same op and mask.
  enum class Purpose : uint8_t { Sync, Elect };

  WarpMeetings(const Threads& threads, bool elect_orders_memory)
      : threads_(threads), elect_orders_memory_(elect_orders_memory) {}

  /// Waits for the other lanes of the mask, and returns whether this thread has the lowest lane of those that met.
  bool meet(Thread& thread, Purpose purpose, uint32_t mask);
  /// Records that a thread has returned, so that no meeting waits for it.
  void leave(const Thread& thread);

 private:
  /// The unfinished meetings of one warp. `gone` has a bit for each lane that has returned.
  struct Warp {
    uint32_t gone = 0;
    std::map<std::pair<Purpose, uint32_t>, std::vector<Thread*>> meetings;  // By purpose and mask.
  };

  uint32_t missing(int warp, uint32_t mask, const std::vector<Thread*>& present) const;
  void end_if_complete(int warp, Purpose purpose, uint32_t mask);

  const Threads& threads_;
  bool elect_orders_memory_;
  std::array<Warp, kWarpSize> warps_;
};

/// The numbered barriers of a thread block (a CTA), which nvvm.barrier and nvvm.barrier.arrive use.
class CtaBarriers {
 public:
  static constexpr int kCount = 16;

  /// How a barrier combines its threads' predicates. Popc counts those that are true.
  enum class Reduction : uint8_t { None, Popc, And, Or };
  /// The operands of one thread's barrier op.
  struct Visit {
    int64_t id = 0;
    std::optional<int64_t> threads;  // How many threads the barrier counts. By default it is the whole block.
    bool waits = true;
    Reduction reduction = Reduction::None;
    bool predicate = false;
  };

  /// The barriers' slots in the vector clocks follow those of the threads.
  CtaBarriers(const Threads& threads, ThreadFindings& findings);

  /// Runs a thread's barrier op, and returns the value of its reduction.
  int64_t meet(Thread& thread, Visit visit);

 private:
  /// A thread that has arrived at a barrier, with its clock at that moment.
  struct Member {
    Thread* thread;
    Visit visit;
    ThreadStep step;
    ThreadClock clock;
  };
  /// The state of one numbered barrier.
  struct Barrier {
    ThreadClock clock;
    /// The arrived lanes of each incomplete warp. The barrier counts only whole warps.
    std::map<int, std::vector<Member>> gathering;
    std::vector<Member> members;
    uint32_t warps = 0;  // A bit for each warp in `members`.
    int64_t arrivals = 0;
    std::vector<ThreadStep> last_phase;
  };

  void admit(Barrier& barrier, const std::vector<Member>& lanes);
  static void release(Barrier& barrier);
  BlockedReason stall(const Visit& visit, int warp) const;

  const Threads& threads_;
  ThreadFindings& findings_;
  std::vector<Barrier> barriers_;
};

}  // namespace ptosim::nvvm
