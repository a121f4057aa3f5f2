// The threads of one SIMT launch, and the order in which they run.
#pragma once

#include <deque>

#include "sim/simt/thread.hpp"
#include "sim/simt/thread_memory.hpp"

namespace ptosim::sim::simt {

/// Runs the threads of a launch, one at a time. A thread runs until it needs others. The lanes of a warp that wait at
/// the least position then go on together, as a warp's one stream of instructions would have them do.
class ThreadBlock {
 public:
  ThreadBlock(CoreContext& core, const isa::simt::Place& place, int threads, Body& body, ThreadMemory& memory);
  /// Unwinds the threads that have not ended.
  ~ThreadBlock();
  ThreadBlock(const ThreadBlock&) = delete;
  ThreadBlock& operator=(const ThreadBlock&) = delete;

  /// Runs every thread to its end, and passes on whatever one of them throws.
  void run();
  isa::simt::Work work() const;

  CoreContext& core() const { return core_; }
  ThreadMemory& memory() const { return memory_; }
  const isa::simt::Place& place() const { return place_; }

 private:
  friend class Thread;
  friend struct Worker;

  /// How often a thread or a warp has run each block.
  using Visits = std::vector<int64_t>;

  static void suspend(Thread& thread);
  void count_visits(Thread& thread, int block, int64_t times);
  void resume(Thread& thread);
  void finish(Thread& thread);
  /// Runs a warp until each lane has ended, has yielded or waits for something that the warp cannot bring about.
  void advance(std::span<Thread* const> warp);
  void exchange(std::span<Thread* const> lanes);
  void release_barrier();
  void check_barrier(const Thread& first) const;
  /// Throws if the threads that have yielded wait for something that can no longer happen.
  void check_progress();

  CoreContext& core_;
  isa::simt::Place place_;
  Body& body_;
  ThreadMemory& memory_;
  std::deque<Thread> threads_;
  std::vector<std::vector<Thread*>> warps_;
  std::vector<Visits> visits_;  // By warp: the most that any of its lanes made.
  std::vector<Thread*> lanes_;  // Storage for the lanes that go on together.
  int64_t version_seen_ = -1;   // Of the memory, when the threads last showed progress.
  int64_t idle_turns_ = 0;
  int idle_rounds_ = 0;
  std::exception_ptr failure_;
};

}  // namespace ptosim::sim::simt
