#include "sim/engine/scheduler.hpp"

#include <utility>

namespace ptosim::sim {

Scheduler::Scheduler(const Launch& launch, Memories& memories, FindingLog& findings, std::vector<Observer*> observers,
                     Recording& recording, Reordering* reordering)
    : launch_(launch),
      memories_(memories),
      findings_(findings),
      observers_(std::move(observers)),
      recording_(recording),
      reordering_(reordering) {}

ScalarUnit& Scheduler::add_core(CoreInfo info) {
  info.index = static_cast<int>(scalar_units_.size());
  recording_.add_core(info);
  return scalar_units_.emplace_back(*this, std::move(info));
}

bool Scheduler::run(const std::function<void(ScalarUnit&)>& program) {
  for (ScalarUnit& scalar_unit : scalar_units_) {
    scalar_unit.fiber_ = std::make_unique<Fiber>([this, &scalar_unit, program] {
      try {
        program(scalar_unit);
      } catch (const std::exception&) {
        thrown_ = std::current_exception();
      }
      scalar_unit.finished_ = true;
    });
  }
  return run_on();
}

bool Scheduler::run_on() {
  advance_released();
  for (bool moved = true; moved;) {
    moved = false;
    bool only_polls = true;
    for (ScalarUnit& scalar_unit : scalar_units_) {
      const bool held = scalar_unit.pause_ == ScalarUnit::Pause::Patient ||
                        (scalar_unit.resume_when_ && !(*scalar_unit.resume_when_)());
      if (scalar_unit.finished_ || held) continue;
      const bool had_yielded = scalar_unit.pause_ == ScalarUnit::Pause::Yielding;
      resume(scalar_unit);
      only_polls = only_polls && had_yielded && scalar_unit.pause_ == ScalarUnit::Pause::Yielding;
      moved = true;
    }
    // A core that polls can always move, and must not starve the one that it waits for.
    if (only_polls) moved = force_progress() || moved;
  }
  return std::ranges::all_of(scalar_units_, &ScalarUnit::finished);
}

void Scheduler::resume(ScalarUnit& scalar_unit) {
  scalar_unit.fiber_->resume();
  if (thrown_) std::rethrow_exception(thrown_);
}

bool Scheduler::force_progress() {
  for (std::size_t tried = 0; tried < scalar_units_.size(); ++tried) {
    latest_forced_ = (latest_forced_ + 1) % scalar_units_.size();
    ScalarUnit& scalar_unit = scalar_units_[latest_forced_];
    if (scalar_unit.pause_ != ScalarUnit::Pause::Patient || !(*scalar_unit.resume_when_)()) continue;
    resume(scalar_unit);
    return true;
  }
  return reordering_ != nullptr && reordering_->finish();
}

void Scheduler::advance_released() {
  for (; !released_.empty(); released_.pop_front()) {
    PipeQueue& pipe_queue = *released_.front();
    while (!pipe_queue.steps.empty() && try_step(pipe_queue, pipe_queue.steps.front())) {
      pipe_queue.steps.pop_front();
      --pipe_queue.scalar_unit->queued_;
    }
  }
}

void Scheduler::start(const Clock& before, const Step& step) {
  if (reordering_ == nullptr) return take_effect(before, step);
  reordering_->submit(step.event, before, step.urgent, [this, before, step] { take_effect(before, step); });
}

void Scheduler::take_effect(const Clock& before, const Step& step) {
  Event& event = *step.event;
  const EventPtr seen = step.event;
  if (event.facet == Facet::Stage) {
    for (Observer* observer : observers_) observer->on_event(seen, before);
    return;
  }
  for (Observer* observer : observers_) observer->on_start(seen);
  try {
    if (step.resolved && step.resolved->function) {
      step.resolved->function->run(event);
      for (Observer* observer : observers_) observer->on_function_end(seen);
    } else if (step.resolved) {
      memories_.compute(*step.resolved, event, [&](std::span<const ByteAccess> picked) {
        for (Observer* observer : observers_) observer->on_pick(seen, picked);
      });
    } else if (!launch_.computes && event.path != GmPath::Notify) {
      memories_.skip(event.touches);
    }
  } catch (const isa::Fault& fault) {
    // A bad index may have come from any argument, by way of any tile.
    Finding finding = Finding::at(event.origin, fault);
    finding.from_data = true;
    findings_.add(std::move(finding));
  }
  if (event.writes_gm()) memories_.note_change();
  if (step.resolved && step.resolved->function && step.resolved->function->acquired() != nullptr) {
    Clock joined = before;
    joined.join(*step.resolved->function->acquired());
    for (Observer* observer : observers_) observer->on_event(seen, joined);
    return;
  }
  for (Observer* observer : observers_) observer->on_event(seen, before);
}

bool Scheduler::try_step(PipeQueue& pipe_queue, const Step& step) {
  switch (step.kind) {
    case Step::Kind::Run:
      if (step.event->epoch.track == Track::Engine) {
        start(finished_clock(pipe_queue), step);
      } else {
        ++pipe_queue.started_operations;
        start(pipe_queue.clock, step);
      }
      break;
    case Step::Kind::Signal:
      step.signal->fired = true;
      // This is finished_clock(), computed in place, as copying a clock that has just changed stalls the host's CPU.
      step.signal->clock = pipe_queue.clock;
      step.signal->clock.advance(track_of(pipe_queue.pipe), pipe_queue.started_operations);
      for (PipeQueue* waiting : step.signal->waiting) released_.push_back(waiting);
      break;
    case Step::Kind::Wait:
    case Step::Kind::Inherit:
      if (!step.signal->fired) {
        step.signal->waiting.push_back(&pipe_queue);
        return false;
      }
      pipe_queue.clock.join(step.guaranteed != nullptr ? *step.guaranteed : step.signal->clock);
      break;
    case Step::Kind::Barrier: pipe_queue.clock.advance(track_of(pipe_queue.pipe), pipe_queue.started_operations); break;
    case Step::Kind::Epoch: ++pipe_queue.started_operations; break;
  }
  return true;
}

}  // namespace ptosim::sim
