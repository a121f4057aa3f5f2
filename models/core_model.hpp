#pragma once

#include <memory>

#include "models/pipe_model.hpp"

namespace ptosim::models {

/// One AI core: its scalar issue unit, which also runs barriers on all pipes, its flag file and its pipes.
class CoreModel final : public sc_core::sc_module {
 public:
  SC_HAS_PROCESS(CoreModel);
  CoreModel(const sc_core::sc_module_name& name, const Fabric& fabric, int core);

  /// If the issuer is stuck at a full queue, deepens the queues and returns true.
  bool relieve_full_queue();
  /// Completes the timeline, and returns when the last pipe finished.
  Moment finish();

 private:
  void issue();
  /// Each returns whether the issuer can go on. If not, the next trigger is set.
  bool pass_scalar_pipe();
  bool find_room(const sim::Action& action);
  bool pass_drain(const sim::Action& drain);
  bool catch_up();
  /// Tells the pipes why they got nothing while the issuer stood at `wait`.
  void end_hold(const sim::Action* wait, const Awaited& awaited);
  PipeModel& pipe(isa::Pipe which) { return *pipes_[index_of(which)]; }

  const Fabric& fabric_;
  int core_;
  sim::Spool<sim::Record>::Reader next_;
  SignalUnit flags_;
  sc_core::sc_event dequeued_;
  std::vector<std::unique_ptr<PipeModel>> pipes_;
  std::size_t queue_depth_;
  Moment ready_;
  Cycles held_since_ = kNever;
  const sim::Action* on_scalar_pipe_ = nullptr;  // Until it is over.
};

}  // namespace ptosim::models
