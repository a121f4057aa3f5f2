// The thread that a front end drives while it runs the body of a SIMT launch.
#pragma once

#include <functional>
#include <optional>

#include "sim/api/runner.hpp"
#include "sim/simt/access_history.hpp"
#include "sim/simt/thread_clock.hpp"

namespace ptosim::sim::simt {

class ThreadBlock;
struct Worker;

/// How far a thread has come through its function. It lists the enclosing loops and calls from the outermost on, each
/// loop with its trip, and ends with the op. Of two lanes that have parted, the one with the lesser position runs
/// first.
using Position = std::vector<int64_t>;

/// A vote, a shuffle or a redux, with the operands of one lane.
struct Collective {
  const isa::simt::Op* op = nullptr;
  isa::DType dtype = isa::DType::I32;
  uint64_t value = 0;
  int64_t control = 0;  // A shuffle's lane, offset or mask.
  int width = isa::simt::kWarpSize;
};

/// One thread of a running launch. A call may suspend it until other threads have come as far. A fault that the run can
/// survive becomes a finding, and any other is thrown.
class Thread final : public Runner {
 public:
  Thread(ThreadBlock& block, int id) : block_(block), id_(id), clock_(id, 1) {}

  int id() const { return id_; }
  int64_t query(const isa::simt::Op& op);

  /// Each access needs an address that is a multiple of `alignment`. A load that leaves its memory gives zeros. A
  /// coherent access is one that bypasses the cache, and so may be used to wait for another thread. A front end
  /// gives `dtype` if it knows the type of the elements.
  void load(isa::Pointer address, std::span<std::byte> value, int64_t alignment, bool is_coherent,
            const OpInstance& origin, std::optional<isa::DType> dtype = {});
  void store(isa::Pointer address, std::span<const std::byte> value, int64_t alignment, bool is_coherent,
             const OpInstance& origin, std::optional<isa::DType> dtype = {});
  /// Returns the old value.
  uint64_t atomic(const isa::simt::Op& op, isa::simt::Type type, isa::Pointer address, uint64_t first, uint64_t second,
                  const OpInstance& origin);

  /// Runs an op together with the active lanes, which are those of the warp that reach it in the same trip.
  /// It converges them too.
  uint64_t collective(const Collective& operands, const OpInstance& origin);
  /// Waits for the active lanes, and orders their earlier accesses before their later ones.
  void converge(const OpInstance& origin);
  /// Converges, and lets a later atomic or coherent store publish the earlier accesses to any thread that reads it.
  void fence(const OpInstance& origin);
  void barrier(const OpInstance& origin);

  isa::Fault naming_itself(const isa::Fault& fault) const;
  void report(const isa::Fault& fault, const OpInstance& origin);
  ThreadBlock& block() const { return block_; }

  /// Also counts the block's instructions towards the time of the launch.
  void enter(int block) override { enter(block, 1); }
  void enter(int block, int64_t times);
  void count_trip(uint64_t trips_to_come, const OpInstance& origin) override;
  void yield() override { lose_patience(1); }
  int64_t memory_version() const override;
  bool await_change(int64_t version, const OpInstance& origin) override;
  void trap(Finding finding) override;

  /// The front end sets this before its first call. It appends the thread's position.
  std::function<void(Position&)> locate;

 private:
  friend class ThreadBlock;
  friend class ThreadMemory;

  enum class State : uint8_t { Ready, Yielded, InWarp, AtBarrier, Done };
  /// How many loads and loop trips a thread makes before it lets the others run, and how many a repeated poll counts
  /// as.
  static constexpr int64_t kPatience = 1 << 16;
  static constexpr int64_t kWeightOfPoll = kPatience / 64;

  void park(State state);
  void lose_patience(int64_t steps);
  /// Notes a read that may be waiting for another thread.
  void note_poll(isa::Pointer address, const OpInstance& origin);

  ThreadBlock& block_;
  int id_;
  State state_ = State::Ready;
  Worker* worker_ = nullptr;  // Set from its start to its end.
  ThreadClock clock_;
  std::optional<ThreadClock> released_;  // Its clock at its latest fence.
  OpInstance origin_;                    // The op at which it waits or polls.
  Position position_;
  Collective collective_;  // Without an op if the lanes only converge. The result replaces its value.
  int64_t patience_ = kPatience;
  int64_t steps_ = 0;
  std::optional<isa::Pointer> polled_;  // The address of its latest poll.
  bool is_spinning_ = false;            // It has polled one address twice since it last yielded.
};

}  // namespace ptosim::sim::simt
