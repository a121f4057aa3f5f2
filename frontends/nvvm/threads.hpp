// The threads of a block, each on a fiber. They take turns at every op that synchronises.
#pragma once

#include <deque>
#include <functional>

#include "frontends/nvvm/thread_clock.hpp"
#include "sim/api/runner.hpp"
#include "sim/support/fiber.hpp"
#include "sim/support/limits.hpp"
#include "sim/support/text.hpp"

namespace ptosim::nvvm {

inline constexpr int kWarpSize = 32;

struct Block;
class Threads;

/// One GPU thread, which runs the kernel's function on its own fiber.
class Thread final : public sim::Runner {
 public:
  /// Says why a sleeping thread cannot go on. It is called only to report a deadlock.
  using Explain = std::function<BlockedReason()>;

  Thread(Threads& all, Block& block, int id, const std::function<void(Thread&)>& body);

  int id() const { return party.thread; }
  int warp() const { return id() / kWarpSize; }
  int lane() const { return id() % kWarpSize; }
  bool has_returned() const { return has_returned_; }

  /// Starts an op that synchronises or touches memory.
  void begin(const sim::OpInstance& origin);
  /// Suspends the thread until wake() is called, which may already have happened.
  void sleep(Explain explain);
  void wake();
  /// Lets other threads run after a failed test of an mbarrier. Returns true once a phase has completed, or false once
  /// no other thread can run.
  bool back_off(Explain explain);

  void enter(int block) override;
  void count_trip(uint64_t trips_to_come, const sim::OpInstance& origin) override;
  void yield() override;
  int64_t memory_version() const override { return 0; }
  bool await_change(int64_t version, const sim::OpInstance& origin) override;

  Block& block;
  ThreadState party;
  int64_t result = 0;  // The result of the op at which the thread sleeps, set by whoever wakes it.

 private:
  friend class Threads;

  Threads& all_;
  Explain explain_;
  int64_t failed_tests_ = 0;
  int64_t phases_seen_ = 0;
  bool has_returned_ = false;
  sim::Fiber fiber_;
};

/// The scheduler of a block's threads. It runs one at a time, and reports a deadlock if some can never return.
class Threads {
 public:
  Threads(int count, const sim::Limits& limits) : count_(count), limit_(limits.instructions) {}

  /// Runs `body` on every thread. Throws a sim::Error at a deadlock, and passes on whatever a thread throws.
  void run(Block& block, const std::function<void(Thread&)>& body);
  /// Wakes the threads that backed off after a failed test. Call it when a phase completes.
  void wake_pollers();

  int count() const { return count_; }
  const Thread& operator[](int id) const { return threads_[id]; }
  int64_t instructions() const { return instructions_; }
  const std::vector<bool>& entered_blocks() const { return entered_blocks_; }

 private:
  friend class Thread;

  void refuse_deadlock() const;

  int count_;
  int64_t limit_;
  int64_t instructions_ = 0;
  int64_t trips_ = 0;
  int64_t phases_ = 0;  // The number of phases that have completed, on any mbarrier.
  std::vector<bool> entered_blocks_;
  std::deque<Thread*> ready_;
  std::deque<Thread*> polling_;
  std::deque<Thread*> given_up_;
  std::exception_ptr failure_;
  std::deque<Thread> threads_;
};

using sim::threads_text;

}  // namespace ptosim::nvvm
