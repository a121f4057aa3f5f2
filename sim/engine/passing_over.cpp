// How a launch goes on after a deadlock that its user knows of, so that the rest of the kernel is checked too.
#include <algorithm>

#include "sim/engine/scheduler.hpp"

namespace ptosim::sim {
namespace {

/// Pairs a flag's later waits as if its stuck one had found a set of its own.
void pass_signal_on(Lane& lane) {
  SignalPtr spare = lane.queue.front().signal;
  Channel& channel = *spare->channel;
  for (auto step = std::next(lane.queue.begin()); step != lane.queue.end() && spare->set_on != nullptr; ++step) {
    if (step->kind == Step::Kind::Wait && step->signal->channel == &channel) std::swap(step->signal, spare);
  }
  channel.withdraw_wait(std::move(spare));
}

Clock finished_on(const Issuer& issuer) {
  Clock clock(issuer.info().index);
  for (const Lane& lane : issuer.lanes()) clock.join(finished_clock(lane));
  return clock;
}

Clock all_but(const std::vector<Clock>& cores, int core) {
  const Clock nothing(core);
  std::vector<const Clock*> others{&nothing};
  for (int other = 0; other < std::ssize(cores); ++other) {
    if (other != core) others.push_back(&cores[other]);
  }
  return Clock::join_all(others);
}

}  // namespace

bool Scheduler::end_wait(Lane& lane, const Clock& others) {
  const Step& wait = lane.queue.front();
  if (wait.stand_in && !wait.stand_in->fired) return false;
  lane.clock.join(wait.stand_in ? wait.stand_in->clock : others);
  Channel* channel = wait.signal->channel;
  if (channel != nullptr && channel->waits() > 0) {
    channel->pass_over();
    if (wait.stand_in) pass_signal_on(lane);
  } else if (wait.stand_in) {
    // Unit flags count no waits, and each op of one turn waits for the same signal.
    wait.signal->fired = true;
    wait.signal->clock = wait.stand_in->clock;
  }
  lane.queue.pop_front();
  --lane.issuer->queued_;
  released_.push_back(&lane);
  return true;
}

bool Scheduler::pass_over(const Location& place) {
  std::vector<Clock> finished;
  std::ranges::transform(issuers_, std::back_inserter(finished), finished_on);
  bool has_ended_any = false;
  for (Issuer& issuer : issuers_) {
    for (Lane& lane : issuer.lanes_) {
      if (lane.queue.empty() || lane.queue.front().origin.location() != place) continue;
      has_ended_any = end_wait(lane, all_but(finished, issuer.info().index)) || has_ended_any;
    }
    if (!issuer.stall_ || !issuer.may_be_passed_over_ || issuer.stall_->first.location() != place) continue;
    issuer.stall_.reset();
    issuer.lanes_[index_of(isa::Pipe::S)].clock.join(all_but(finished, issuer.info().index));
    issuer.publish_clock();
    has_ended_any = true;
  }
  return has_ended_any;
}

}  // namespace ptosim::sim
