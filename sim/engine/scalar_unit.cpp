#include "sim/engine/scalar_unit.hpp"

#include <utility>

#include "sim/engine/scheduler.hpp"

namespace ptosim::sim {
namespace {

using isa::Pipe;

/// Returns whether no schedule may hold the operation back, because the scalar unit needs its result at once, or
/// because printed text must keep its order.
bool is_urgent(const isa::Operation& operation) {
  if (operation.op == nullptr) return false;
  if (operation.library && std::ranges::any_of(operation.library->stages, [](const isa::Stage& stage) {
        return stage.pipe == Pipe::S && !stage.touches.empty();
      }))
    return true;
  return operation.op->traits.contains(isa::Trait::GivesElement) ||
         operation.op->traits.contains(isa::Trait::DrainsPipes) ||
         (operation.built_in_sync != nullptr && operation.built_in_sync->last_operand);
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

void ScalarUnit::run_stage(const isa::Shared<Event>& event) {
  event->epoch.count = ++pipe_queues_[index_of(event->pipe)].issued_operations;
  if (scheduler_.launch_.records_stages)
    scheduler_.recording_.add(info_.index, {.site = event->origin.site, .pipe = event->pipe}, 0);
  enqueue(event->pipe, {.event = event});
}

void ScalarUnit::order_unrecorded(Pipe from, Pipe to, const OpInstance& origin) {
  is_unrecorded_ = !scheduler_.launch_.records_stages;
  if (from == to) {
    barrier(to, origin, true);
  } else {
    const auto done = isa::make_counted<Signal>();
    signal(from, done, origin, true);
    wait(to, done, origin, true);
  }
  is_unrecorded_ = false;
}

int64_t ScalarUnit::next_record() const {
  return scheduler_.launch_.records ? std::ssize(scheduler_.recording_.streams[info_.index].records) : 0;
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
      step.stand_in = isa::make_counted<Signal>();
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
  // One instruction may take many epochs, so the limit on instructions does not bound their number.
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

void ScalarUnit::await_effects(Pipe pipe, const OpInstance& origin) {
  const PipeQueue& pipe_queue = pipe_queues_[index_of(pipe)];
  if (!pipe_queue.steps.empty()) {
    wait_until([&] { return pipe_queue.steps.empty(); }, origin, fmt::format("PIPE_{} to come here", name_of(pipe)),
               Stall::Unbreakable);
  }
  if (scheduler_.reordering_ == nullptr) return;
  scheduler_.reordering_->catch_up(finished_clock(pipe_queue));
  catch_up();
}

void ScalarUnit::yield() {
  bool asked = false;
  pause_ = Pause::Yielding;
  if (scheduler_.scalar_units_.size() > 1) block_until([&] { return std::exchange(asked, true); });
  pause_ = Pause::Blocked;
}

void ScalarUnit::publish_clock() {
  waited_for_ = isa::make_counted<Signal>();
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
    action.function = resolved.work;
    resolved.action = &recording.keep(action);
  }
  const isa::Access* in_gm = isa::Profile::placed_access(resolved.operation);
  event.record = recording.streams[info_.index].records.size();
  recording.append(info_.index, *resolved.action,
                   in_gm != nullptr ? gm_address(in_gm->buffer, in_gm->ranges.front().begin) : 0);
}

void ScalarUnit::record(const OpInstance& origin, Action::Kind kind, Pipe pipe, bool implicit, Signal* signal) {
  if (!scheduler_.launch_.records || is_unrecorded_) return;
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

}  // namespace ptosim::sim
