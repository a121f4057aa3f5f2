#pragma once

#include <deque>

#include "models/memory_system.hpp"
#include "models/signal_unit.hpp"
#include "models/timeline.hpp"

namespace ptosim::models {

/// What the modules of every core connect to.
struct Fabric {
  const Chip& chip;
  const sim::Recording& recording;
  std::vector<Cycles>& signal_arrivals;
  SignalUnit& cross_core;
  MemorySystem& memory;
  bool keep_slices;
};

/// One pipe's queue and execution unit. Records start in order and retire in order, but may overlap in between.
class PipeModel final : public sc_core::sc_module {
 public:
  SC_HAS_PROCESS(PipeModel);
  /// `dequeued` is notified whenever a record leaves the queue.
  PipeModel(const sc_core::sc_module_name& name, const Fabric& fabric, SignalUnit& flags, sc_core::sc_event& dequeued,
            Timeline::Track& track);

  void enqueue(const sim::Record& record);
  std::size_t queued() const { return queue_.size(); }
  /// When everything that has left the queue is finished.
  Cycles retired_at() const { return retired_at_; }
  /// Retires a record that started now, after waiting since `reached`, and that is finished by `done`.
  void retire(const sim::Record& record, Cycles reached, Cycles done);

 private:
  void step();
  Cycles can_start_at(const sim::Record& record);
  /// Returns how long the pipe is occupied.
  Cycles start(const sim::Record& record);
  SignalUnit& carrier_of(const sim::Record& record);

  const Fabric& fabric_;
  SignalUnit& flags_;
  sc_core::sc_event& dequeued_;
  Timeline::Track& track_;
  std::deque<const sim::Record*> queue_;
  sc_core::sc_event enqueued_;
  sc_core::sc_event signal_arrived_;
  Cycles reached_at_ = kNever;  // When the pipe turned to the first record of its queue.
  Cycles retired_at_ = 0;
};

}  // namespace ptosim::models
