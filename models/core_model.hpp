#pragma once

#include <memory>

#include "models/pipe_model.hpp"

namespace ptosim::models {

/// One AI core: its scalar issue unit, which also runs barriers on all pipes, its flag file and its pipes. Each of them
/// keeps its own time, ahead of SystemC's. The core's process sleeps only when all of them wait for a memory or for
/// another core, or when the scalar unit is a whole quantum ahead.
class CoreModel final : public sc_core::sc_module {
 public:
  SC_HAS_PROCESS(CoreModel);
  CoreModel(const sc_core::sc_module_name& name, const Fabric& fabric, int core);

  /// When the last of what it has started ends.
  Moment end() const;
  /// If the scalar unit is stuck at a full queue, deepens the queues at that time and returns true.
  bool relieve_full_queue(Cycles time);
  /// Completes the timeline.
  void finish();
  void list_moments(std::vector<Moment*>& moments);
  Cycles issued_until() const { return ready_.time(); }
  int64_t records_issued() const { return next_.position(); }

 private:
  void run();
  /// Each returns whether the scalar unit can go on.
  bool issue(const sim::Record& record);
  bool pass_scalar_pipe();
  bool find_room(PipeModel& target, const sim::Action& action);
  bool pass_drain(const sim::Action& drain);
  /// Tells the pipes why they got nothing while the scalar unit stood at `wait`.
  void note_hold(const Hold& hold);
  PipeModel& pipe(isa::Pipe which) { return *pipes_[index_of(which)]; }

  const Fabric& fabric_;
  int core_;
  sim::SpillingVector<sim::Record>::Reader next_;
  SignalUnit flags_;
  Alarm alarm_;
  std::array<std::unique_ptr<PipeModel>, isa::kPipeCount> pipes_;
  std::vector<PipeModel*> working_pipes_;  // Those but S that have an operation.
  std::size_t queue_depth_;
  Timeline::Track& scalar_track_;
  Moment ready_;
  const sim::Action* on_scalar_pipe_ = nullptr;  // Until it is over.
};

}  // namespace ptosim::models
