#include "sim/engine/scheduler.hpp"

#include <utility>

namespace ptosim::sim {
namespace {

using isa::Pipe;

/// The scalar unit needs the result at once, or printed text must keep its order.
bool is_urgent(const isa::Operation& operation) {
  if (operation.op == nullptr) return false;
  return operation.op->traits.contains(isa::Trait::GivesElement) ||
         operation.op->traits.contains(isa::Trait::DrainsPipes) ||
         (operation.macro != nullptr && operation.macro->last_operand);
}

}  // namespace

Clock finished_clock(const PipeQueue& pipe_queue) {
  Clock clock = pipe_queue.clock;
  clock.advance(track_of(pipe_queue.pipe), pipe_queue.started_operations);
  return clock;
}

ScalarUnit::ScalarUnit(Scheduler& scheduler, CoreInfo info) : scheduler_(scheduler), info_(std::move(info)) {
  for (std::size_t i = 0; i < pipe_queues_.size(); ++i) {
    pipe_queues_[i].scalar_unit = this;
    pipe_queues_[i].pipe = static_cast<Pipe>(i);
    pipe_queues_[i].clock = Clock(info_.index);
  }
}

void ScalarUnit::run(const isa::Shared<Event>& event, ResolvedPtr resolved) {
  const isa::Operation& operation = resolved->operation;
  const Pipe pipe = operation.pipe;
  event->epoch.count =
      ++(event->epoch.track == Track::Engine ? engine_copies_ : pipe_queues_[index_of(pipe)].issued_operations);
  record(*event, *resolved);
  Step step{.event = event};
  step.urgent = scheduler_.reordering_ != nullptr && is_urgent(operation);
  // What the scalar unit stores costs nothing to compute, and is often read back.
  const bool always = operation.op != nullptr && operation.op->traits.contains(isa::Trait::SetsElement);
  const bool has_work = operation.op != nullptr || (!operation.accesses.empty() && operation.accesses.front().kept);
  if (has_work && (scheduler_.launch_.computes || always)) step.resolved = std::move(resolved);
  enqueue(pipe, std::move(step));
}

void ScalarUnit::signal(Pipe pipe, const SignalPtr& signal, const OpInstance& origin, bool implicit) {
  signal->set_at = origin;
  signal->set_on = &pipe_queues_[index_of(pipe)];
  record(origin, Action::Kind::Signal, pipe, implicit, signal.get());
  enqueue(pipe, {.kind = Step::Kind::Signal, .signal = signal});
}

void ScalarUnit::wait(Pipe pipe, const SignalPtr& signal, const OpInstance& origin, bool implicit,
                      const Clock* guaranteed) {
  if (scheduler_.launch_.sync == SyncMode::DryRun) return;
  const PipeQueue& pipe_queue = pipe_queues_[index_of(pipe)];
  signal->awaited_on = &pipe_queue;
  record(origin, Action::Kind::Wait, pipe, implicit, signal.get());
  Step step{
      .kind = Step::Kind::Wait, .origin = origin, .signal = signal, .guaranteed = guaranteed, .implicit = implicit};
  if (!signal->fired && signal->channel != nullptr && scheduler_.launch_.passes_over.contains(origin.location())) {
    if (const std::optional<Pipe> source = signal->channel->source()) {
      step.stand_in = isa::Shared<Signal>::make();
      enqueue(*source, {.kind = Step::Kind::Signal, .signal = step.stand_in});
    }
  }
  enqueue(pipe, std::move(step));
  if (pipe != Pipe::S) return;
  block_until([&] { return pipe_queue.steps.empty(); });
  publish_clock();
}

void ScalarUnit::barrier(Pipe pipe, const OpInstance& origin, bool implicit) {
  record(origin, Action::Kind::Barrier, pipe, implicit);
  enqueue(pipe, {.kind = Step::Kind::Barrier});
}

void ScalarUnit::drain(const OpInstance& origin, bool implicit) {
  record(origin, Action::Kind::Drain, Pipe::S, implicit);
  draining_at_ = implicit ? nullptr : &origin;
  block_until([this] { return queued_ == 0; });
  draining_at_ = nullptr;
  for (const PipeQueue& pipe_queue : pipe_queues_)
    pipe_queues_[index_of(Pipe::S)].clock.join(finished_clock(pipe_queue));
  publish_clock();
}

void ScalarUnit::await(Track track, uint32_t count) {
  Clock& clock = pipe_queues_[index_of(Pipe::S)].clock;
  if (clock.count(info_.index, track) >= count) return;
  clock.advance(track, count);
  publish_clock();
}

Epoch ScalarUnit::new_epoch(Pipe pipe) {
  PipeQueue& pipe_queue = pipe_queues_[index_of(pipe)];
  if (pipe != Pipe::S) {
    enqueue(pipe, {.kind = Step::Kind::Epoch});
    return {info_.index, track_of(pipe), ++pipe_queue.issued_operations};
  }
  // One instruction may take many, so the limit on instructions does not bound them.
  if (epochs_ == UINT32_MAX) throw isa::invalid("a core can signal, wait and flush at most {} times", epochs_);
  pipe_queue.clock.advance(Track::ScalarUnit, ++epochs_);
  publish_clock();
  return {info_.index, Track::ScalarUnit, epochs_};
}

Clock ScalarUnit::known() const { return finished_clock(pipe_queues_[index_of(Pipe::S)]); }

bool ScalarUnit::wait_until(const std::function<bool()>& ready, const OpInstance& origin, std::string awaited,
                            Stall how) {
  if (scheduler_.launch_.sync == SyncMode::DryRun) return false;
  const bool patient = how == Stall::Patient;
  stall_ = {origin, std::move(awaited)};
  may_be_passed_over_ = how != Stall::Unbreakable;
  pause_ = patient ? Pause::Patient : Pause::Blocked;
  bool has_paused = !patient;
  block_until([&] { return std::exchange(has_paused, true) && (!stall_ || ready()); });
  pause_ = Pause::Blocked;
  return std::exchange(stall_, std::nullopt).has_value();
}

void ScalarUnit::catch_up() {
  if (scheduler_.reordering_ != nullptr) scheduler_.reordering_->catch_up(known());
}

void ScalarUnit::yield() {
  bool asked = false;
  pause_ = Pause::Yielding;
  if (scheduler_.scalar_units_.size() > 1) block_until([&] { return std::exchange(asked, true); });
  pause_ = Pause::Blocked;
}

void ScalarUnit::publish_clock() {
  waited_for_ = isa::Shared<Signal>::make();
  waited_for_->fired = true;
  waited_for_->clock = pipe_queues_[index_of(Pipe::S)].clock;
}

void ScalarUnit::enqueue(Pipe pipe, Step&& step) {
  PipeQueue& pipe_queue = pipe_queues_[index_of(pipe)];
  if (pipe_queue.inherited != waited_for_) {
    pipe_queue.inherited = waited_for_;
    enqueue(pipe, {.kind = Step::Kind::Inherit, .signal = waited_for_});
  }
  step.issued = next_issue();
  if (pipe_queue.steps.empty() && scheduler_.try_step(pipe_queue, step)) return scheduler_.advance_released();
  pipe_queue.steps.push_back(std::move(step));
  ++queued_;
  if (queues_full()) block_until([this] { return !queues_full(); });
}

void ScalarUnit::record(Event& event, Resolved& resolved) {
  if (!scheduler_.launch_.records) return;
  Recording& recording = scheduler_.recording_;
  if (resolved.action == nullptr) {
    Action& action = scheduler_.latest_run_;
    action.site = event.origin.site;
    action.pipe = resolved.operation.pipe;
    action.profile.describe(resolved.operation);
    resolved.action = &recording.keep(action);
  }
  const isa::Access* in_gm = isa::Profile::placed_access(resolved.operation);
  event.record = recording.streams[info_.index].records.size();
  recording.append(info_.index, *resolved.action,
                   in_gm != nullptr ? gm_address(in_gm->buffer, in_gm->ranges.front().begin) : 0);
}

void ScalarUnit::record(const OpInstance& origin, Action::Kind kind, Pipe pipe, bool implicit, Signal* signal) {
  if (!scheduler_.launch_.records) return;
  Recording& recording = scheduler_.recording_;
  const Action& action = recording.keep(origin.site, kind, pipe, implicit);
  if (signal == nullptr) return recording.append(info_.index, action, 0);
  if (!signal->number) {
    signal->number = recording.signals.size();
    recording.signals.emplace_back();
  }
  Recording::SignalUse& use = recording.signals[*signal->number];
  if (action.kind == Action::Kind::Wait) ++use.waits;
  if (signal->awaited_on != nullptr && signal->set_on != nullptr &&
      signal->set_on->scalar_unit != signal->awaited_on->scalar_unit)
    use.crosses_cores = 1;
  recording.append(info_.index, action, *signal->number);
}

void ScalarUnit::block_until(const std::function<bool()>& ready) {
  if (ready()) return;
  resume_when_ = &ready;
  fiber_->suspend();
  resume_when_ = nullptr;
}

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
    if (only_polls) moved = nudge() || moved;
  }
  return std::ranges::all_of(scalar_units_, &ScalarUnit::finished);
}

void Scheduler::resume(ScalarUnit& scalar_unit) {
  scalar_unit.fiber_->resume();
  if (thrown_) std::rethrow_exception(thrown_);
}

bool Scheduler::nudge() {
  for (std::size_t tried = 0; tried < scalar_units_.size(); ++tried) {
    latest_nudged_ = (latest_nudged_ + 1) % scalar_units_.size();
    ScalarUnit& scalar_unit = scalar_units_[latest_nudged_];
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
  for (Observer* observer : observers_) observer->on_start(seen);
  try {
    if (step.resolved) {
      memories_.compute(*step.resolved, event);
    } else if (!launch_.computes && event.path != Path::Notify) {
      memories_.skip(event.touches);
    }
  } catch (const isa::Fault& fault) {
    // A bad index may have come from any argument, by way of any tile.
    Finding finding = Finding::at(event.origin, fault);
    finding.from_data = true;
    findings_.add(std::move(finding));
  }
  if (event.writes_gm()) memories_.note_change();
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
      // As finished_clock(), but in place: copying a clock that has just been changed stalls the host.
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
