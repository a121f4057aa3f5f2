// The timing model of one pipe of a core.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "models/memory_system.hpp"
#include "models/ring.hpp"
#include "models/signal_unit.hpp"

namespace ptosim::models {

/// What an action costs on the chip, in whole cycles.
struct Price {
  isa::Work work;
  Cycles interval = 0;
  Cycles startup = 0;
  Cycles issue = 0;
  double cycles_at_peak = 0;

  bool uses_gm() const {
    return work.move.bytes > 0 && (work.move.from == isa::Space::Gm || work.move.to == isa::Space::Gm);
  }
};

/// The shared parts of the model, to which the modules of every core connect.
struct SharedModules {
  const Replay& replay;
  const std::vector<Price>& prices;  // By Action::number.
  Detail detail;
  Listener& listener;
  Wires& wires;
  Chains& chains;
  const std::function<void()>& compact_chains;
  std::vector<uint32_t>& signal_places;
  SignalUnit& cross_core;
  MemorySystem& memory;
  Timeline& timeline;
};

/// A stretch of time in which the scalar unit, or a pipe, is held up at the action `wait`.
struct Hold {
  const sim::Action* wait = nullptr;
  Awaited awaited;
  Cycles begin = 0;
  Cycles end = 0;
};

/// One pipe's queue and execution unit. Records start in order and retire in order, but may overlap in between.
class PipeModel final : public sc_core::sc_module, private Arbiter::Client {
 public:
  /// A record in the pipe's queue. `position` is its index in the core's stream.
  struct Queued {
    sim::Record record;
    int64_t position = 0;
    Moment moment;   // When it was issued or, once it has started, when it did.
    Awaited latest;  // The value of latest() just after it started.
  };

  /// The pipe rings `alarm` when it can go on after a transfer or a wait.
  PipeModel(const sc_core::sc_module_name& name, const SharedModules& fabric, int core, isa::Pipe pipe,
            SignalUnit& flags, Alarm& alarm);

  void enqueue(const sim::Record& record, int64_t position, const Moment& issued);
  /// Starts as many queued records as possible.
  void step();
  /// Returns how many records have not started by `time`. Later calls must not ask for an earlier time.
  std::size_t queued_at(Cycles time) {
    while (queue_.begin() < started_ && queue_[queue_.begin()].moment.time() <= time) queue_.pop();
    return queue_.end() - queue_.begin();
  }
  /// Returns the first record that queued_at() counted, or null if it is not yet known when that record starts.
  const Queued* first_to_leave() const { return queue_.begin() < started_ ? &queue_[queue_.begin()] : nullptr; }
  /// Whether every queued record has been timed, so that retired() covers them all.
  bool is_settled() const { return started_ == queue_.end() && !transfer_; }
  Cycles started_at() const { return slice_.started; }
  /// Returns the moment at which everything that has started is finished.
  const Moment& retired() const { return retired_; }
  /// Returns the operation that a set on this pipe would have to wait for.
  const Awaited& latest() const { return latest_; }

  /// Notes that the scalar unit was held up. That counts as a stall of this pipe if it leaves the pipe without work.
  void note_hold(const Hold& hold) {
    if (operations_to_come_ > 0 && retired_.time() < hold.end) weigh(hold);
  }
  /// Records on S that a barrier on all pipes has passed.
  void retire_drain(const Hold& drain, int64_t position, const Moment& passed);
  /// Adds the pipe's stalls to the timeline, and reports the wait that it is stuck at, if any. Timeline::cycles must
  /// already be set.
  void finish();
  void list_moments(std::vector<Moment*>& moments);

 private:
  static constexpr int kRecentStallBits = 5;

  /// Starts a record. Returns false, and does nothing, for a wait whose signal has not fired.
  bool start(Queued& next);
  bool start_wait(Queued& next);
  void start_signal(Queued& next);
  void open_slice(const sim::Action* action, int64_t position);
  /// Takes the record out of the queue, and starts its slice at `ready_`.
  void begin_slice(Queued& next);
  void start_operation(const sim::Record& record);
  void request_piece();
  void take_turn(Cycles cycle) override;
  Cycles scalar_miss(const sim::Record& record);
  /// Ends the current slice, once `ready_` is past its interval.
  void retire(Cycles startup, Cause cause);
  void retire_operation(Cycles startup);
  /// Ends the slice of a set, a wait or a barrier.
  void pass();
  /// Counts a hold of the scalar unit as a stall, or saves it until it is known when the pipe runs out of work.
  void weigh(const Hold& hold);
  void stall(const Hold& hold) {
    if (std::max(hold.begin, retired_.time()) < hold.end) count_stall(hold);
  }
  void count_stall(const Hold& hold);
  void show_busy(Cycles begin, Cycles end);
  void spend(Moment& moment, Cycles cycles, Cause cause) {
    chains_.spend(moment, cycles, cause, {slice_.action, core_});
  }
  SignalUnit& carrier_of(const sim::Record& record) {
    return signals_[record.link].crosses_cores != 0 ? fabric_.cross_core : flags_;
  }

  const SharedModules& fabric_;
  Chains& chains_;
  const sim::Recording::SignalUse* signals_;
  int core_;
  isa::Pipe pipe_;
  SignalUnit& flags_;
  Alarm& alarm_;
  Cycles sync_cycles_;
  int64_t operations_to_come_;  // The operations that are not yet issued.
  int64_t operations_left_;     // The operations that have not started.
  /// The queued records. The pipe's time may be ahead of the scalar unit's, so this includes the records that start
  /// later than the time that the scalar unit has reached.
  Ring<Queued> queue_;
  std::size_t started_ = 0;  // The number in `queue_` of the first record that has not started.
  /// The holds that weigh() has saved, each with the position of the last record that was queued before it.
  isa::RecycledDeque<std::pair<int64_t, Hold>> holds_;
  Cycles busy_until_ = 0;
  Moment ready_;  // When the pipe can start the next record.
  Moment retired_;
  Awaited latest_;
  Timeline::Track& track_;
  Slice slice_{.core = core_, .record = -1};
  std::optional<Transfer> transfer_;
  std::unordered_set<uint64_t> cached_lines_;  // On S, the lines in the data cache.
  std::map<std::pair<std::size_t, std::size_t>, Timeline::Stalls> stalls_;
  std::array<Timeline::Stalls*, 1 << kRecentStallBits> recent_stalls_{};  // A lookup cache for `stalls_`.
  std::unique_ptr<WireModel> busy_wire_;
  std::unique_ptr<WireModel> line_wire_;
  std::unique_ptr<WireModel> waiting_wire_;
  std::unique_ptr<WireModel> queued_wire_;
};

}  // namespace ptosim::models
