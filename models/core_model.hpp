// The timing model of one AI core.
#pragma once

#include <memory>

#include "models/pipe_model.hpp"

namespace ptosim::models {

/// One AI core: its scalar unit, its flags and its pipes. The scalar unit issues the records, and also runs barriers on
/// all pipes. Each unit keeps its own time, ahead of SystemC's. The core's process sleeps only when all of them wait
/// for a memory or for another core, or when the scalar unit is a whole quantum ahead.
class CoreModel final : public sc_core::sc_module {
 public:
  SC_HAS_PROCESS(CoreModel);
  CoreModel(const sc_core::sc_module_name& name, const SharedModules& fabric, int core);

  /// Returns the moment at which the last work that the core has started ends.
  Moment end() const;
  /// If the scalar unit is stuck at a full queue, deepens the queues at that time and returns true.
  bool relieve_full_queue(Cycles time);
  /// Completes the timeline.
  void finish();
  /// Appends every moment that the core holds, for Chains::compact.
  void list_moments(std::vector<Moment*>& moments);
  Cycles issued_until() const { return ready_.time(); }
  int64_t records_issued() const { return next_.position(); }

 private:
  void run();
  /// Each of these four returns whether the scalar unit can go on.
  bool issue(const sim::Record& record);
  bool pass_scalar_pipe();
  bool find_room(PipeModel& target, const sim::Action& action);
  bool pass_drain(const sim::Action& drain);
  /// Tells the pipes why they were issued nothing while the scalar unit was held up.
  void note_hold(const Hold& hold);
  PipeModel& pipe(isa::Pipe which) { return *pipes_[index_of(which)]; }

  const SharedModules& fabric_;
  int core_;
  sim::SpillingVector<sim::Record>::Reader next_;
  SignalUnit flags_;
  Alarm alarm_;
  std::array<std::unique_ptr<PipeModel>, isa::kPipeCount> pipes_;
  std::vector<PipeModel*> working_pipes_;  // The pipes other than S that run at least one operation.
  std::size_t queue_depth_;
  Timeline::Track& scalar_track_;
  Moment ready_;                                 // When the scalar unit can issue the next record.
  const sim::Action* on_scalar_pipe_ = nullptr;  // The action that S is running, if any.
};

}  // namespace ptosim::models
