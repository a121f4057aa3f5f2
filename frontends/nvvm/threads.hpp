// The threads of a block, each on a fiber. They take turns at every op that synchronises.
#pragma once

#include <deque>
#include <functional>

#include "frontends/nvvm/thread_clock.hpp"
#include "sim/api/runner.hpp"
#include "sim/support/fiber.hpp"
#include "sim/support/limits.hpp"

namespace ptosim::nvvm {

inline constexpr int kWarpSize = 32;

struct Block;
class Threads;

class Thread final : public sim::Runner {
 public:
  using Explain = std::function<Stall()>;

  Thread(Threads& all, Block& block, int id, const std::function<void(Thread&)>& body);

  int id() const { return party.thread; }
  int warp() const { return id() / kWarpSize; }
  int lane() const { return id() % kWarpSize; }
  bool has_returned() const { return has_returned_; }

  /// Starts an op that synchronises or touches memory.
  void begin(const sim::OpInstance& origin);
  /// Until wake(), which may have come already.
  void sleep(Explain explain);
  void wake();
  /// After a test that failed. Returns true once a phase has completed, or false once no other thread can run.
  bool back_off(Explain explain);

  void enter(int block) override;
  void count_trip(uint64_t trips_to_come, const sim::OpInstance& origin) override;
  void yield() override;
  int64_t memory_version() const override { return 0; }
  bool await_change(int64_t version, const sim::OpInstance& origin) override;

  Block& block;
  Party party;
  int64_t result = 0;  // Of the op at which it sleeps.

 private:
  friend class Threads;

  Threads& all_;
  Explain explain_;
  int64_t failed_tests_ = 0;
  int64_t phases_seen_ = 0;
  bool has_returned_ = false;
  sim::Fiber fiber_;
};

class Threads {
 public:
  Threads(int count, const sim::Limits& limits) : count_(count), limit_(limits.instructions) {}

  /// Throws a sim::Error at a deadlock, and whatever a thread throws.
  void run(Block& block, const std::function<void(Thread&)>& body);
  /// Call it when a phase completes.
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
  int64_t phases_ = 0;  // Completed, on any mbarrier.
  std::vector<bool> entered_blocks_;
  std::deque<Thread*> ready_;
  std::deque<Thread*> polling_;
  std::deque<Thread*> given_up_;
  std::exception_ptr failure_;
  std::deque<Thread> threads_;
};

/// "thread 3", or "threads 0-31, 64". They are sorted.
std::string threads_text(const std::vector<int>& threads);

}  // namespace ptosim::nvvm
