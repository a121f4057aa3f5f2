// The untimed machine: a fiber for each core's scalar code, and an unbounded queue for each of its pipes.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "sim/api/finding.hpp"
#include "sim/api/launch.hpp"
#include "sim/api/observer.hpp"
#include "sim/engine/reordering.hpp"
#include "sim/engine/scalar_unit.hpp"
#include "sim/memory/memories.hpp"

namespace ptosim::sim {

/// Runs the cores of a launch in turn, and takes the steps in their pipes' queues as signals allow.
class Scheduler {
 public:
  Scheduler(const Launch& launch, Memories& memories, FindingLog& findings, std::vector<Observer*> observers,
            Recording& recording, Reordering* reordering);

  ScalarUnit& add_core(CoreInfo info);
  /// Runs `program` on every core until nothing can move, and returns whether they all finished. An exception from a
  /// program is rethrown here.
  bool run(const std::function<void(ScalarUnit&)>& program);
  /// Ends the waits that are stuck at `place` after a deadlock, and returns whether there were any. A wait inside a
  /// core is then ordered after the work that was issued to its source pipe before it. Any other wait is ordered after
  /// all that the other cores have done.
  bool pass_over(const Location& place);
  /// Continues the run after pass_over(), and returns whether every core finished.
  bool run_on();

  const std::deque<ScalarUnit>& scalar_units() const { return scalar_units_; }

 private:
  friend class ScalarUnit;

  /// Advances each pipe that a signal has released as far as it can go, and then the pipes that those release in turn.
  void advance_released();
  /// Takes a step on a pipe. Returns false if the step is a wait whose signal has not fired.
  bool try_step(PipeQueue& pipe_queue, const Step& step);
  void start(const Clock& before, const Step& step);
  void take_effect(const Clock& before, const Step& step);
  void resume(ScalarUnit& scalar_unit);
  /// Ends the wait at the front of a pipe's queue. Returns false, and leaves it, if its Step::stand_in is stuck too.
  bool end_wait(PipeQueue& pipe_queue, const Clock& others);
  /// Resumes a core in a patient stall, or else lets the held-back operations take effect. Call it when no core can
  /// move by itself. Returns whether a core may now be able to.
  bool force_progress();

  const Launch& launch_;
  Memories& memories_;
  FindingLog& findings_;
  std::vector<Observer*> observers_;
  Recording& recording_;
  Action latest_run_;       // Scratch for recording an operation, kept to reuse its storage.
  Reordering* reordering_;  // Null for the eager schedule.
  std::size_t latest_forced_ = 0;
  isa::RecycledDeque<PipeQueue*> released_;
  std::exception_ptr thrown_;
  std::deque<ScalarUnit> scalar_units_;
};

}  // namespace ptosim::sim
