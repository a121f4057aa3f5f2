// The scalar unit of a core, and the queues into which it issues the work of its pipes.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "sim/api/recording.hpp"
#include "sim/engine/channel.hpp"
#include "sim/memory/resolver.hpp"
#include "sim/support/fiber.hpp"

namespace ptosim::sim {

/// One entry in the queue of a pipe.
struct Step {
  enum class Kind : uint8_t {
    Run,
    Signal,
    Wait,
    Barrier,
    Epoch,    // Counts as an operation of its pipe, and does nothing.
    Inherit,  // Passes on what the scalar unit has waited for, which precedes everything that it issues later.
  };

  Kind kind = Kind::Run;
  OpInstance origin;
  SignalPtr signal;
  SignalPtr stand_in;  // For a wait that may be passed over: a set on its source pipe, issued just before the wait.
  const Clock* guaranteed = nullptr;  // For a wait, a clock to join in place of the signal's.
  isa::Shared<Event> event;
  ResolvedPtr resolved;  // Absent if its arithmetic is skipped.
  bool implicit = false;
  bool urgent = false;  // No schedule may hold it back.
  int64_t issued = 0;
};

class ScalarUnit;

/// The state of one pipe of one core: the steps that it has yet to take, and its vector clock.
struct PipeQueue {
  ScalarUnit* scalar_unit = nullptr;
  isa::Pipe pipe = isa::Pipe::S;
  isa::RecycledDeque<Step> steps;  // Not empty only while its first step is a wait that cannot pass.
  Clock clock;                     // What has finished before the next step starts. A pipe is not a thread: this leaves
                                   // out the pipe's own earlier operations until something orders them.
  uint32_t issued_operations = 0;
  uint32_t started_operations = 0;
  SignalPtr inherited;  // The signal of the latest Inherit step that was issued to it.
};

/// Returns the pipe's clock with all its started operations finished, as a signal from it or a barrier on it ensures.
Clock finished_clock(const PipeQueue& pipe_queue);

class Scheduler;

/// The scalar unit of one physical core, and the primitives that it can issue.
class ScalarUnit {
 public:
  /// A core whose queues hold this many steps stops issuing, so that a stuck pipe cannot use up the host's memory.
  static constexpr std::size_t kMaxQueued = 1 << 20;

  /// How the scalar unit behaves while it is stopped in wait_until().
  enum class Stall : uint8_t {
    Plain,
    Patient,     // It goes on only when no other core can, and so sees all that can happen without it.
    Unbreakable  // The program could not go on without what it waits for, so no launch passes over it.
  };

  ScalarUnit(Scheduler& scheduler, CoreInfo info);
  ScalarUnit(const ScalarUnit&) = delete;
  ScalarUnit& operator=(const ScalarUnit&) = delete;

  /// Issues an operation, and gives the event the next epoch on its track. An event on Track::Engine must be issued on
  /// pipe S, as only the scalar unit can start an asynchronous copy.
  void run(const isa::Shared<Event>& event, ResolvedPtr resolved);
  /// Issues a Facet::Stage.
  void run_stage(const isa::Shared<Event>& event);
  /// Orders two pipes as a flag does, or one as a barrier does, in no time and with no record.
  void order_unrecorded(isa::Pipe from, isa::Pipe to, const OpInstance& origin);
  /// Returns the index that the next record of this core gets.
  int64_t next_record() const;
  void signal(isa::Pipe pipe, const SignalPtr& signal, const OpInstance& origin, bool implicit = false);
  /// Holds a pipe until a signal has fired. If `guaranteed` is given, the pipe joins it in place of the signal's clock.
  void wait(isa::Pipe pipe, const SignalPtr& signal, const OpInstance& origin, bool implicit = false,
            const Clock* guaranteed = nullptr);
  void barrier(isa::Pipe pipe, const OpInstance& origin, bool implicit = false);
  /// Blocks the scalar unit until every pipe has finished.
  void drain(const OpInstance& origin, bool implicit = false);
  /// Orders all that is issued from now on after the first `count` steps of a track. It takes no time.
  void await(Track track, uint32_t count);
  /// Marks the present point on a pipe. A clock that covers the returned epoch follows all that the pipe has waited for
  /// so far. It takes no time.
  Epoch new_epoch(isa::Pipe pipe = isa::Pipe::S);
  /// Stops the scalar unit until another core makes `ready` true. `awaited` completes "waits for ever for ...". Returns
  /// false if it went on although `ready` is false: in a dry run, or because the launch passes over this wait.
  bool wait_until(const std::function<bool()>& ready, const OpInstance& origin, std::string awaited,
                  Stall how = Stall::Plain);
  /// Lets the held-back operations that precede the scalar unit take effect. Call it before an access with no event.
  void catch_up();
  /// Blocks until all that has been issued to a pipe has taken effect. It takes no time, and orders nothing.
  void await_effects(isa::Pipe pipe, const OpInstance& origin);
  /// Lets the other cores run, for a core that polls memory.
  void yield();

  /// Returns the next of a series of positive numbers that rise in program order.
  int64_t next_issue() { return ++issued_; }
  const CoreInfo& info() const { return info_; }
  const std::array<PipeQueue, isa::kPipeCount>& pipe_queues() const { return pipe_queues_; }
  /// Returns what has finished, as far as the scalar unit knows.
  Clock known() const;
  bool finished() const { return finished_; }
  /// Returns the kernel's own barrier at which the scalar unit is waiting for its pipes, or else null.
  const OpInstance* draining_at() const { return draining_at_; }
  /// Returns where and for what the scalar unit is stopped in wait_until(), if it is.
  const std::optional<std::pair<OpInstance, std::string>>& stall() const { return stall_; }
  bool queues_full() const { return queued_ >= kMaxQueued; }

 private:
  friend class Scheduler;

  void enqueue(isa::Pipe pipe, Step&& step);
  void record(Event& event, Resolved& resolved);
  void record(const OpInstance& origin, Action::Kind kind, isa::Pipe pipe, bool implicit, Signal* signal = nullptr);
  void block_until(const std::function<bool()>& ready);
  /// Saves the clock of pipe S, so that each pipe inherits it before the next step that it is issued.
  void publish_clock();

  Scheduler& scheduler_;
  CoreInfo info_;
  std::array<PipeQueue, isa::kPipeCount> pipe_queues_;
  std::size_t queued_ = 0;
  int64_t issued_ = 0;
  SignalPtr waited_for_;  // A fired signal that holds the S clock.
  const OpInstance* draining_at_ = nullptr;
  std::optional<std::pair<OpInstance, std::string>> stall_;
  bool may_be_passed_over_ = false;  // Whether the launch may pass over `stall_`.
  const std::function<bool()>* resume_when_ = nullptr;
  enum class Pause : uint8_t { Blocked, Patient, Yielding } pause_ = Pause::Blocked;
  uint32_t epochs_ = 0;
  uint32_t engine_copies_ = 0;
  bool finished_ = false;
  bool is_unrecorded_ = false;
  std::unique_ptr<Fiber> fiber_;
};

}  // namespace ptosim::sim
