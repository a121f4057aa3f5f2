#pragma once

#include <deque>
#include <map>

#include "models/memory_system.hpp"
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
  SignalUnit& cross_core;
  MemorySystem& memory;
  Timeline& timeline;
};

/// One pipe's queue and execution unit. Records start in order and retire in order, but may overlap in between.
class PipeModel final : public sc_core::sc_module {
 public:
  SC_HAS_PROCESS(PipeModel);
  /// `dequeued` is notified whenever a record leaves the queue.
  PipeModel(const sc_core::sc_module_name& name, const Fabric& fabric, int core, isa::Pipe pipe, SignalUnit& flags,
            sc_core::sc_event& dequeued);

  void enqueue(const sim::Record& record, int64_t position, const Moment& issued);
  std::size_t queued() const { return queue_.size(); }
  /// Whether `ready` and `retired` cover all that it was given.
  bool is_settled() const { return queue_.empty() && !transfer_; }
  /// When it can start the next record, and when everything that has left the queue is finished.
  const Moment& ready() const { return ready_; }
  const Moment& retired() const { return retired_; }
  const Moment& dequeued_at() const { return dequeued_at_; }
  /// The operation that a set on this pipe would follow from.
  const Awaited& latest() const { return latest_; }

  /// The issuer has stood at `wait` from `since` until now. That is a stall here if it left this pipe without work.
  void note_hold(const sim::Action* wait, const Awaited& awaited, Cycles since);
  /// For S: a barrier on all pipes, reached at `since`, has passed.
  void retire_drain(const sim::Action* drain, int64_t position, const Awaited& awaited, Cycles since,
                    const Moment& passed);
  /// Adds its stalls to the timeline, and reports the wait that it is stuck at, if any.
  void finish();

 private:
  struct Queued {
    sim::Record record;
    int64_t position = 0;
  };

  void step();
  /// Returns whether the record can start now. If not, the next trigger is set.
  bool may_start(const sim::Record& record);
  void start(const sim::Record& record);
  void start_wait(const sim::Record& record);
  void start_operation(const sim::Record& record);
  void move_piece();
  Cycles scalar_miss(const sim::Record& record);
  /// Ends the current slice, once `ready_` is past its interval.
  void retire(Cycles startup);
  void stall(const sim::Action* wait, const Awaited& awaited, Cycles since);
  void spend(Moment& moment, Cycles cycles, Cause cause) {
    moment.spend(cycles, cause, slice_.action, core_, fabric_.detail);
  }
  SignalUnit& carrier_of(const sim::Record& record);

  const Fabric& fabric_;
  int core_;
  isa::Pipe pipe_;
  SignalUnit& flags_;
  sc_core::sc_event& dequeued_;
  Cycles sync_cycles_;
  int64_t operations_left_;
  std::deque<Queued> queue_;
  sc_core::sc_event enqueued_;
  sc_core::sc_event signal_arrived_;
  Cycles reached_at_ = kNever;  // When the pipe turned to the first record of its queue.
  Cycles busy_until_ = 0;
  Moment ready_;
  Moment retired_;
  Moment dequeued_at_;
  Awaited latest_;
  Slice slice_;
  std::optional<Transfer> transfer_;
  std::unordered_set<uint64_t> cached_lines_;  // On S.
  std::map<std::pair<std::size_t, std::size_t>, Timeline::Stalls> stalls_;
  std::unique_ptr<WireModel> busy_wire_;
  std::unique_ptr<WireModel> line_wire_;
  std::unique_ptr<WireModel> waiting_wire_;
  std::unique_ptr<WireModel> queued_wire_;
};

}  // namespace ptosim::models
