// The mbarriers in a block's shared memory.
#pragma once

#include "frontends/nvvm/counted_barrier.hpp"
#include "frontends/nvvm/memory.hpp"
#include "frontends/nvvm/threads.hpp"

namespace ptosim::nvvm {

/// Runs the mbarrier ops of a block. It finds each barrier by its address, follows its life from init to inval, and
/// wakes the threads that wait on it.
class Mbarriers {
 public:
  /// Which phase a test asks about.
  struct Question {
    int64_t value = 0;
    bool is_token = false;  // `value` is the token of an arrival. Otherwise it is a parity.
    bool acquires = true;
  };

  /// When a test runs, if it could run either before or after its phase ends. A kernel may branch on the answer, so
  /// both are tried.
  enum class Tests : uint8_t { Early, Late };

  /// The barriers' slots in the vector clocks start at `first_slot`.
  Mbarriers(Threads& threads, Memory& memory, ThreadFindings& findings, int first_slot, Tests tests)
      : threads_(threads), memory_(memory), findings_(findings), first_slot_(first_slot), tests_(tests) {}

  void init(Thread& thread, isa::Pointer address, int64_t count);
  void invalidate(Thread& thread, isa::Pointer address);
  /// Counts an arrival, and returns the token that names its phase.
  int64_t arrive(Thread& thread, isa::Pointer address, const Arrival& arrival);
  void expect_bytes(Thread& thread, isa::Pointer address, int64_t bytes);
  void complete_bytes(Thread& thread, isa::Pointer address, int64_t bytes);
  void copy(Thread& thread, isa::Pointer to, isa::Pointer from, int64_t bytes, isa::Pointer address);
  void wait(Thread& thread, isa::Pointer address, int64_t parity);
  bool test(Thread& thread, isa::Pointer address, const Question& question);
  /// Reports the barriers that still have bytes pending. Call it once every thread has returned.
  void finish() const;
  bool has_failed_a_test() const { return has_failed_a_test_; }

 private:
  /// The history of the barrier at one address, across all its inits.
  struct Entry {
    int slot = 0;
    uint32_t phases = 0;  // The number of phases that began before the last init.
    std::optional<CountedBarrier> barrier;
    std::vector<ThreadStep> inits;
    std::optional<ThreadStep> inval;
    std::map<int, ThreadStep> last_uses;  // By thread.
    std::optional<ThreadStep> last_copy;
    /// The phase that the latest test asked about, by thread and SourceOp::number.
    std::map<std::pair<int, int>, int64_t> tested_phases;
    std::vector<Thread*> waiters;
  };

  Entry& entry_at(const Thread& thread, isa::Pointer address);
  /// Records a use of the barrier at an address, and returns it. Throws unless the init comes first in every schedule.
  std::pair<Entry&, CountedBarrier&> use(const Thread& thread, isa::Pointer address);
  /// Runs an op that may complete the phase, and wakes the waiters if it does.
  template <typename Op>
  void change(Thread& thread, isa::Pointer address, Op op);

  Threads& threads_;
  Memory& memory_;
  ThreadFindings& findings_;
  int first_slot_;
  Tests tests_;
  bool has_failed_a_test_ = false;
  std::map<std::pair<int32_t, int64_t>, Entry> entries_;
};

}  // namespace ptosim::nvvm
