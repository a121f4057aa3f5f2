// Where threads wait for each other: in their warp, or at one of the block's numbered barriers.
#pragma once

#include "frontends/nvvm/threads.hpp"

namespace ptosim::nvvm {

class WarpMeetings {
 public:
  enum class Purpose : uint8_t { Sync, Elect };

  WarpMeetings(const Threads& threads, bool elect_orders_memory)
      : threads_(threads), elect_orders_memory_(elect_orders_memory) {}

  /// Returns whether the thread has the lowest lane of those that met.
  bool meet(Thread& thread, Purpose purpose, uint32_t mask);
  /// Nobody waits for a thread that has returned.
  void leave(const Thread& thread);

 private:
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

class CtaBarriers {
 public:
  static constexpr int kCount = 16;

  enum class Reduction : uint8_t { None, Popc, And, Or };
  struct Visit {
    int64_t id = 0;
    std::optional<int64_t> threads;  // Or else all.
    bool waits = true;
    Reduction reduction = Reduction::None;
    bool predicate = false;
  };

  /// Their slots in the clocks follow those of the threads.
  CtaBarriers(const Threads& threads, ThreadFindings& findings);

  /// Returns the reduction's value.
  int64_t meet(Thread& thread, Visit visit);

 private:
  struct Member {
    Thread* thread;
    Visit visit;
    ThreadStep step;
    ThreadClock clock;
  };
  struct Barrier {
    ThreadClock clock;
    std::map<int, std::vector<Member>> gathering;  // By warp: the barrier counts only whole ones.
    std::vector<Member> members;
    uint32_t warps = 0;  // A bit for each that is among them.
    int64_t arrivals = 0;
    std::vector<ThreadStep> last_phase;
  };

  void admit(Barrier& barrier, const std::vector<Member>& lanes);
  static void release(Barrier& barrier);
  Stall stall(const Visit& visit, int warp) const;

  const Threads& threads_;
  ThreadFindings& findings_;
  std::vector<Barrier> barriers_;
};

}  // namespace ptosim::nvvm
