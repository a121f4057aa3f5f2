// The part of Scheduler that goes on after a deadlock listed in Launch::passes_over, so that the rest of the kernel is
// checked too.
#include <algorithm>

#include "sim/engine/scheduler.hpp"

namespace ptosim::sim {
namespace {

/// Pairs the later waits for a flag anew, as if the stuck wait at the front of the queue had found a set of its own.
void pass_signal_on(PipeQueue& pipe_queue) {
  SignalPtr spare = pipe_queue.steps.front().signal;
  Channel& channel = *spare->channel;
  for (auto step = std::next(pipe_queue.steps.begin()); step != pipe_queue.steps.end() && spare->set_on != nullptr;
       ++step) {
    if (step->kind == Step::Kind::Wait && step->signal->channel == &channel) std::swap(step->signal, spare);
  }
  channel.withdraw_wait(std::move(spare));
}

Clock finished_on(const ScalarUnit& scalar_unit) {
  Clock clock(scalar_unit.info().index);
  for (const PipeQueue& pipe_queue : scalar_unit.pipe_queues()) clock.join(finished_clock(pipe_queue));
  return clock;
}

/// Returns the join of the clocks of all cores except `core`.
Clock all_but(const std::vector<Clock>& cores, int core) {
  const Clock nothing(core);
  std::vector<const Clock*> others{&nothing};
  for (int other = 0; other < std::ssize(cores); ++other) {
    if (other != core) others.push_back(&cores[other]);
  }
  return Clock::join_all(others);
}

}  // namespace

bool Scheduler::end_wait(PipeQueue& pipe_queue, const Clock& others) {
  const Step& wait = pipe_queue.steps.front();
  if (wait.stand_in && !wait.stand_in->fired) return false;
  pipe_queue.clock.join(wait.stand_in ? wait.stand_in->clock : others);
  Channel* channel = wait.signal->channel;
  if (channel != nullptr && channel->waits() > 0) {
    channel->pass_over();
    if (wait.stand_in) pass_signal_on(pipe_queue);
  } else if (wait.stand_in) {
    // Unit flags count no waits, and each op of one turn waits for the same signal.
    wait.signal->fired = true;
    wait.signal->clock = wait.stand_in->clock;
  }
  pipe_queue.steps.pop_front();
  --pipe_queue.scalar_unit->queued_;
  released_.push_back(&pipe_queue);
  return true;
}

bool Scheduler::pass_over(const Location& place) {
  std::vector<Clock> finished;
  std::ranges::transform(scalar_units_, std::back_inserter(finished), finished_on);
  bool has_ended_any = false;
  for (ScalarUnit& scalar_unit : scalar_units_) {
    for (PipeQueue& pipe_queue : scalar_unit.pipe_queues_) {
      if (pipe_queue.steps.empty() || pipe_queue.steps.front().origin.location() != place) continue;
      has_ended_any = end_wait(pipe_queue, all_but(finished, scalar_unit.info().index)) || has_ended_any;
    }
    if (!scalar_unit.stall_ || !scalar_unit.may_be_passed_over_ || scalar_unit.stall_->first.location() != place)
      continue;
    scalar_unit.stall_.reset();
    scalar_unit.pipe_queues_[index_of(isa::Pipe::S)].clock.join(all_but(finished, scalar_unit.info().index));
    scalar_unit.publish_clock();
    has_ended_any = true;
  }
  return has_ended_any;
}

}  // namespace ptosim::sim
