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

/// What the modules of every core connect to.
struct Fabric {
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

/// The issuer stands at `wait`.
struct Hold {
  const sim::Action* wait = nullptr;
  Awaited awaited;
  Cycles begin = 0;
  Cycles end = 0;
};

/// One pipe's queue and execution unit. Records start in order and retire in order, but may overlap in between.
class PipeModel final : public sc_core::sc_module, private Arbiter::Client {
 public:
  struct Queued {
    sim::Record record;
    int64_t position = 0;
    Moment moment;   // When it was issued or, once it has started, when it did.
    Awaited latest;  // As latest() was just after its start.
  };

  /// The alarm rings when the pipe can go on after a transfer or a wait.
  PipeModel(const sc_core::sc_module_name& name, const Fabric& fabric, int core, isa::Pipe pipe, SignalUnit& flags,
            Alarm& alarm);

  void enqueue(const sim::Record& record, int64_t position, const Moment& issued);
  /// Starts all that it can.
  void step();
  /// How many records have not started by then. The times asked for must not fall.
  std::size_t queued_at(Cycles time) {
    while (queue_.begin() < started_ && queue_[queue_.begin()].moment.time() <= time) queue_.pop();
    return queue_.end() - queue_.begin();
  }
  /// The first of those, or null if it is not yet known when that starts.
  const Queued* first_to_leave() const { return queue_.begin() < started_ ? &queue_[queue_.begin()] : nullptr; }
  /// Whether `retired` covers all that it was given.
  bool is_settled() const { return started_ == queue_.end() && !transfer_; }
  Cycles started_at() const { return slice_.started; }
  /// When everything that has started is finished.
  const Moment& retired() const { return retired_; }
  /// The operation that a set on this pipe would follow from.
  const Awaited& latest() const { return latest_; }

  /// That is a stall here if it leaves this pipe without work.
  void note_hold(const Hold& hold) {
    if (operations_to_come_ > 0 && retired_.time() < hold.end) weigh(hold);
  }
  /// For S: a barrier on all pipes has passed.
  void retire_drain(const Hold& drain, int64_t position, const Moment& passed);
  /// Adds its stalls to the timeline, and reports the wait that it is stuck at, if any. The cycles must be set.
  void finish();
  void list_moments(std::vector<Moment*>& moments);

 private:
  static constexpr int kRecentStallBits = 5;

  /// Returns false, and does nothing, for a wait whose signal has not fired.
  bool start(Queued& next);
  bool start_wait(Queued& next);
  void start_signal(Queued& next);
  void open_slice(const sim::Action* action, int64_t position);
  /// Takes it out of the queue, at `ready_`.
  void begin_slice(Queued& next);
  void start_operation(const sim::Record& record);
  void request_piece();
  void take_turn(Cycles cycle) override;
  Cycles scalar_miss(const sim::Record& record);
  /// Ends the current slice, once `ready_` is past its interval.
  void retire(Cycles startup, Cause cause);
  void retire_operation(Cycles startup);
  /// For a slice that is no operation.
  void pass();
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

  const Fabric& fabric_;
  Chains& chains_;
  const sim::Recording::SignalUse* signals_;
  int core_;
  isa::Pipe pipe_;
  SignalUnit& flags_;
  Alarm& alarm_;
  Cycles sync_cycles_;
  int64_t operations_to_come_;  // Those that are not yet issued,
  int64_t operations_left_;     // and those that have not started.
  /// The pipe may be ahead of the scalar unit, so this holds the records that have started later than that has got.
  Ring<Queued> queue_;
  std::size_t started_ = 0;  // The number of the first that has not.
  /// Those that came while it was not known when the pipe would run dry, each with the last record given before it.
  isa::RecycledDeque<std::pair<int64_t, Hold>> holds_;
  Cycles busy_until_ = 0;
  Moment ready_;  // For the next record.
  Moment retired_;
  Awaited latest_;
  Timeline::Track& track_;
  Slice slice_{.core = core_, .record = -1};
  std::optional<Transfer> transfer_;
  std::unordered_set<uint64_t> cached_lines_;  // On S.
  std::map<std::pair<std::size_t, std::size_t>, Timeline::Stalls> stalls_;
  std::array<Timeline::Stalls*, 1 << kRecentStallBits> recent_stalls_{};  // Some of those.
  std::unique_ptr<WireModel> busy_wire_;
  std::unique_ptr<WireModel> line_wire_;
  std::unique_ptr<WireModel> waiting_wire_;
  std::unique_ptr<WireModel> queued_wire_;
};

}  // namespace ptosim::models
