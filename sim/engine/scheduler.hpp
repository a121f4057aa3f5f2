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

class Scheduler {
 public:
  Scheduler(const Launch& launch, Memories& memories, FindingLog& findings, std::vector<Observer*> observers,
            Recording& recording, Reordering* reordering);

  ScalarUnit& add_core(CoreInfo info);
  /// Runs `program` on every core until nothing can move, and returns whether they all finished. What a program
  /// throws comes out here.
  bool run(const std::function<void(ScalarUnit&)>& program);
  /// For when nothing can move: ends the waits that are stuck at this place, and returns whether there were any.
  /// A wait inside a core then follows what its source pipe had been issued before it, and any other wait follows all
  /// that the other cores have done.
  bool pass_over(const Location& place);
  /// Goes on after that, and returns what run() does.
  bool run_on();

  const std::deque<ScalarUnit>& scalar_units() const { return scalar_units_; }

 private:
  friend class ScalarUnit;

  /// Lets each pipe queue that a signal has released, and each that those release, go as far as it can.
  void advance_released();
  bool try_step(PipeQueue& pipe_queue, const Step& step);
  void start(const Clock& before, const Step& step);
  void take_effect(const Clock& before, const Step& step);
  void resume(ScalarUnit& scalar_unit);
  /// Ends the wait at the front of a pipe queue, unless its stand-in is stuck too.
  bool end_wait(PipeQueue& pipe_queue, const Clock& others);
  /// For when no core can move by itself. Returns whether one may now.
  bool nudge();

  const Launch& launch_;
  Memories& memories_;
  FindingLog& findings_;
  std::vector<Observer*> observers_;
  Recording& recording_;
  Action latest_run_;       // Only for its storage.
  Reordering* reordering_;  // Null for the eager schedule.
  std::size_t latest_nudged_ = 0;
  isa::RecycledDeque<PipeQueue*> released_;
  std::exception_ptr thrown_;
  std::deque<ScalarUnit> scalar_units_;
};

}  // namespace ptosim::sim
