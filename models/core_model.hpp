#pragma once

#include <memory>
#include <span>

#include "models/pipe_model.hpp"

namespace ptosim::models {

/// One AI core: its scalar issue unit, which also runs barriers on all pipes, its flag file and its pipes.
class CoreModel final : public sc_core::sc_module {
 public:
  SC_HAS_PROCESS(CoreModel);
  CoreModel(const sc_core::sc_module_name& name, const Fabric& fabric, std::span<const sim::Record> records,
            Timeline::Core& result);

  /// If the issuer is stuck at a full queue, deepens the queues and returns true.
  bool relieve_full_queue();
  Cycles finished_at() const;

 private:
  void issue();
  /// Returns whether the barrier has passed. If not, the next trigger is set.
  bool pass_drain(const sim::Record& record);
  PipeModel& pipe(isa::Pipe which) { return *pipes_[index_of(which)]; }

  const Fabric& fabric_;
  std::span<const sim::Record> records_;  // Those not yet issued.
  Timeline::Core& result_;
  SignalUnit flags_;
  sc_core::sc_event dequeued_;
  std::vector<std::unique_ptr<PipeModel>> pipes_;
  std::size_t queue_depth_;
  Cycles draining_since_ = kNever;
};

}  // namespace ptosim::models
