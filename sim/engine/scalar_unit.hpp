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
  SignalPtr stand_in;  // For a wait that the launch may pass over: a set on its source pipe, issued just before it.
  const Clock* guaranteed = nullptr;
  isa::Shared<Event> event;
  ResolvedPtr resolved;  // Absent if its arithmetic is skipped.
  bool implicit = false;
  bool urgent = false;  // No schedule may hold it back.
  int64_t issued = 0;
};

class ScalarUnit;

/// One pipe of one core.
struct PipeQueue {
  ScalarUnit* scalar_unit = nullptr;
  isa::Pipe pipe = isa::Pipe::S;
  isa::RecycledDeque<Step> steps;  // Not empty only while its first step is a wait that cannot pass.
  Clock clock;                     // What has finished before the next step starts. A pipe is not a thread: this leaves
                                   // out the pipe's own earlier operations until something orders them.
  uint32_t issued_operations = 0;
  uint32_t started_operations = 0;
  SignalPtr inherited;
};

/// What a signal from this pipe queue, or a barrier on it, vouches for.
Clock finished_clock(const PipeQueue& pipe_queue);

class Scheduler;

/// The scalar unit of one physical core, and the primitives that it can issue.
class ScalarUnit {
 public:
  /// A core whose queues hold this many steps stops issuing, so that a stuck pipe cannot use up the host's memory.
  static constexpr std::size_t kMaxQueued = 1 << 20;

  enum class Stall : uint8_t {
    Plain,
    Patient,     // It goes on only when no other core can, and so sees all that can happen without it.
    Unbreakable  // The program could not go on without what it waits for, so no launch passes over it.
  };

  ScalarUnit(Scheduler& scheduler, CoreInfo info);
  ScalarUnit(const ScalarUnit&) = delete;
  ScalarUnit& operator=(const ScalarUnit&) = delete;

  /// Completes the event with its mark, on the track that it has. Only the scalar unit can start the engine.
  void run(const isa::Shared<Event>& event, ResolvedPtr resolved);
  void signal(isa::Pipe pipe, const SignalPtr& signal, const OpInstance& origin, bool implicit = false);
  /// `guaranteed` takes the place of the signal's clock.
  void wait(isa::Pipe pipe, const SignalPtr& signal, const OpInstance& origin, bool implicit = false,
            const Clock* guaranteed = nullptr);
  void barrier(isa::Pipe pipe, const OpInstance& origin, bool implicit = false);
  void drain(const OpInstance& origin, bool implicit = false);
  /// Lets all that is issued from now on know that a track has finished this far. It takes no time.
  void await(Track track, uint32_t count);
  /// A place that a clock covers once it follows all that the pipe has waited for so far. It takes no time.
  Epoch new_epoch(isa::Pipe pipe = isa::Pipe::S);
  /// Stops the scalar unit until another core makes `ready` true. `awaited` completes "waits for ever for ...".
  /// Returns false if it went on without that: in a dry run, or because the launch passes over this wait.
  bool wait_until(const std::function<bool()>& ready, const OpInstance& origin, std::string awaited,
                  Stall how = Stall::Plain);
  /// For an access that makes no event: all that precedes the scalar unit takes effect.
  void catch_up();
  /// Lets the other cores run, for a core that polls memory.
  void yield();

  /// A number above zero that rises in program order.
  int64_t next_issue() { return ++issued_; }
  const CoreInfo& info() const { return info_; }
  const std::array<PipeQueue, isa::kPipeCount>& pipe_queues() const { return pipe_queues_; }
  /// What has finished, as far as the scalar unit knows.
  Clock known() const;
  bool finished() const { return finished_; }
  /// The barrier at which the scalar unit waits for its pipes, if it does so at one that the kernel wrote.
  const OpInstance* draining_at() const { return draining_at_; }
  /// Where and for what the scalar unit is stopped in wait_until, if it is.
  const std::optional<std::pair<OpInstance, std::string>>& stall() const { return stall_; }
  bool queues_full() const { return queued_ >= kMaxQueued; }

 private:
  friend class Scheduler;

  void enqueue(isa::Pipe pipe, Step&& step);
  void record(Event& event, Resolved& resolved);
  void record(const OpInstance& origin, Action::Kind kind, isa::Pipe pipe, bool implicit, Signal* signal = nullptr);
  void block_until(const std::function<bool()>& ready);
  void publish_clock();

  Scheduler& scheduler_;
  CoreInfo info_;
  std::array<PipeQueue, isa::kPipeCount> pipe_queues_;
  std::size_t queued_ = 0;
  int64_t issued_ = 0;
  SignalPtr waited_for_;  // A fired signal that holds the S clock.
  const OpInstance* draining_at_ = nullptr;
  std::optional<std::pair<OpInstance, std::string>> stall_;
  bool may_be_passed_over_ = false;  // Of that stall.
  const std::function<bool()>* resume_when_ = nullptr;
  enum class Pause : uint8_t { Blocked, Patient, Yielding } pause_ = Pause::Blocked;
  uint32_t epochs_ = 0;
  uint32_t engine_copies_ = 0;
  bool finished_ = false;
  std::unique_ptr<Fiber> fiber_;
};

}  // namespace ptosim::sim
