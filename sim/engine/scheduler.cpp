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

Clock finished_clock(const Lane& lane) {
  Clock clock = lane.clock;
  clock.advance(track_of(lane.pipe), lane.started_operations);
  return clock;
}

Issuer::Issuer(Scheduler& scheduler, CoreInfo info) : scheduler_(scheduler), info_(std::move(info)) {
  for (std::size_t i = 0; i < lanes_.size(); ++i) {
    lanes_[i].issuer = this;
    lanes_[i].pipe = static_cast<Pipe>(i);
    lanes_[i].clock = Clock(info_.index);
  }
}

void Issuer::run(const isa::Shared<Event>& event, ResolvedPtr resolved) {
  const isa::Operation& operation = resolved->operation;
  const Pipe pipe = operation.pipe;
  event->mark.count =
      ++(event->mark.track == Track::Engine ? engine_copies_ : lanes_[index_of(pipe)].issued_operations);
  record(*event, *resolved);
  Step step{.event = event};
  step.urgent = scheduler_.reordering_ != nullptr && is_urgent(operation);
  // What the scalar unit stores costs nothing to compute, and is often read back.
  const bool always = operation.op != nullptr && operation.op->traits.contains(isa::Trait::SetsElement);
  const bool has_work = operation.op != nullptr || (!operation.accesses.empty() && operation.accesses.front().kept);
  if (has_work && (scheduler_.launch_.computes || always)) step.resolved = std::move(resolved);
  enqueue(pipe, std::move(step));
}

void Issuer::signal(Pipe pipe, const SignalPtr& signal, const Origin& origin, bool implicit) {
  signal->set_at = origin;
  signal->set_on = &lanes_[index_of(pipe)];
  record(origin, Action::Kind::Signal, pipe, implicit, signal.get());
  enqueue(pipe, {.kind = Step::Kind::Signal, .signal = signal});
}

void Issuer::wait(Pipe pipe, const SignalPtr& signal, const Origin& origin, bool implicit, const Clock* assured) {
  if (scheduler_.launch_.sync == SyncMode::Ignored) return;
  const Lane& lane = lanes_[index_of(pipe)];
  signal->awaited_on = &lane;
  record(origin, Action::Kind::Wait, pipe, implicit, signal.get());
  Step step{.kind = Step::Kind::Wait, .origin = origin, .signal = signal, .assured = assured, .implicit = implicit};
  if (!signal->fired && signal->channel != nullptr && scheduler_.launch_.passes_over.contains(origin.location())) {
    if (const std::optional<Pipe> source = signal->channel->source()) {
      step.stand_in = isa::Shared<Signal>::make();
      enqueue(*source, {.kind = Step::Kind::Signal, .signal = step.stand_in});
    }
  }
  enqueue(pipe, std::move(step));
  if (pipe != Pipe::S) return;
  block_until([&] { return lane.queue.empty(); });
  publish_clock();
}

void Issuer::barrier(Pipe pipe, const Origin& origin, bool implicit) {
  record(origin, Action::Kind::Barrier, pipe, implicit);
  enqueue(pipe, {.kind = Step::Kind::Barrier});
}

void Issuer::drain(const Origin& origin, bool implicit) {
  record(origin, Action::Kind::Drain, Pipe::S, implicit);
  draining_at_ = implicit ? nullptr : &origin;
  block_until([this] { return queued_ == 0; });
  draining_at_ = nullptr;
  for (const Lane& lane : lanes_) lanes_[index_of(Pipe::S)].clock.join(finished_clock(lane));
  publish_clock();
}

void Issuer::await(Track track, uint32_t count) {
  Clock& clock = lanes_[index_of(Pipe::S)].clock;
  if (clock.count(info_.index, track) >= count) return;
  clock.advance(track, count);
  publish_clock();
}

Mark Issuer::mark(Pipe pipe) {
  Lane& lane = lanes_[index_of(pipe)];
  if (pipe != Pipe::S) {
    enqueue(pipe, {.kind = Step::Kind::Mark});
    return {info_.index, track_of(pipe), ++lane.issued_operations};
  }
  // One instruction may take many, so the limit on instructions does not bound them.
  if (marks_ == UINT32_MAX) throw isa::invalid("a core can signal, wait and flush at most {} times", marks_);
  lane.clock.advance(Track::Issuer, ++marks_);
  publish_clock();
  return {info_.index, Track::Issuer, marks_};
}

Clock Issuer::known() const { return finished_clock(lanes_[index_of(Pipe::S)]); }

bool Issuer::wait_until(const std::function<bool()>& ready, const Origin& origin, std::string awaited, Stall how) {
  if (scheduler_.launch_.sync == SyncMode::Ignored) return false;
  const bool patient = how == Stall::Patient;
  stall_ = {origin, std::move(awaited)};
  may_be_passed_over_ = how != Stall::Unbreakable;
  pause_ = patient ? Pause::Patient : Pause::Blocked;
  bool has_paused = !patient;
  block_until([&] { return std::exchange(has_paused, true) && (!stall_ || ready()); });
  pause_ = Pause::Blocked;
  return std::exchange(stall_, std::nullopt).has_value();
}

void Issuer::catch_up() {
  if (scheduler_.reordering_ != nullptr) scheduler_.reordering_->catch_up(known());
}

void Issuer::yield() {
  bool asked = false;
  pause_ = Pause::Yielding;
  if (scheduler_.issuers_.size() > 1) block_until([&] { return std::exchange(asked, true); });
  pause_ = Pause::Blocked;
}

void Issuer::publish_clock() {
  waited_for_ = isa::Shared<Signal>::make();
  waited_for_->fired = true;
  waited_for_->clock = lanes_[index_of(Pipe::S)].clock;
}

void Issuer::enqueue(Pipe pipe, Step&& step) {
  Lane& lane = lanes_[index_of(pipe)];
  if (lane.inherited != waited_for_) {
    lane.inherited = waited_for_;
    enqueue(pipe, {.kind = Step::Kind::Inherit, .signal = waited_for_});
  }
  step.issued = next_issue();
  if (lane.queue.empty() && scheduler_.try_step(lane, step)) return scheduler_.advance_released();
  lane.queue.push_back(std::move(step));
  ++queued_;
  if (queues_full()) block_until([this] { return !queues_full(); });
}

void Issuer::record(Event& event, Resolved& resolved) {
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
                   in_gm != nullptr ? gm_address(in_gm->buffer, in_gm->stripes.front().begin) : 0);
}

void Issuer::record(const Origin& origin, Action::Kind kind, Pipe pipe, bool implicit, Signal* signal) {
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
      signal->set_on->issuer != signal->awaited_on->issuer)
    use.crosses_cores = 1;
  recording.append(info_.index, action, *signal->number);
}

void Issuer::block_until(const std::function<bool()>& ready) {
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

Issuer& Scheduler::add_core(CoreInfo info) {
  info.index = static_cast<int>(issuers_.size());
  recording_.add_core(info);
  return issuers_.emplace_back(*this, std::move(info));
}

bool Scheduler::run(const std::function<void(Issuer&)>& program) {
  for (Issuer& issuer : issuers_) {
    issuer.fiber_ = std::make_unique<Fiber>([this, &issuer, program] {
      try {
        program(issuer);
      } catch (const std::exception&) {
        thrown_ = std::current_exception();
      }
      issuer.finished_ = true;
    });
  }
  return run_on();
}

bool Scheduler::run_on() {
  advance_released();
  for (bool moved = true; moved;) {
    moved = false;
    bool only_polls = true;
    for (Issuer& issuer : issuers_) {
      const bool held = issuer.pause_ == Issuer::Pause::Patient || (issuer.resume_when_ && !(*issuer.resume_when_)());
      if (issuer.finished_ || held) continue;
      const bool had_yielded = issuer.pause_ == Issuer::Pause::Yielding;
      resume(issuer);
      only_polls = only_polls && had_yielded && issuer.pause_ == Issuer::Pause::Yielding;
      moved = true;
    }
    // A core that polls can always move, and must not starve the one that it waits for.
    if (only_polls) moved = nudge() || moved;
  }
  return std::ranges::all_of(issuers_, &Issuer::finished);
}

void Scheduler::resume(Issuer& issuer) {
  issuer.fiber_->resume();
  if (thrown_) std::rethrow_exception(thrown_);
}

bool Scheduler::nudge() {
  for (std::size_t tried = 0; tried < issuers_.size(); ++tried) {
    latest_nudged_ = (latest_nudged_ + 1) % issuers_.size();
    Issuer& issuer = issuers_[latest_nudged_];
    if (issuer.pause_ != Issuer::Pause::Patient || !(*issuer.resume_when_)()) continue;
    resume(issuer);
    return true;
  }
  return reordering_ != nullptr && reordering_->finish();
}

void Scheduler::advance_released() {
  for (; !released_.empty(); released_.pop_front()) {
    Lane& lane = *released_.front();
    while (!lane.queue.empty() && try_step(lane, lane.queue.front())) {
      lane.queue.pop_front();
      --lane.issuer->queued_;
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

bool Scheduler::try_step(Lane& lane, const Step& step) {
  switch (step.kind) {
    case Step::Kind::Run:
      if (step.event->mark.track == Track::Engine) {
        start(finished_clock(lane), step);
      } else {
        ++lane.started_operations;
        start(lane.clock, step);
      }
      break;
    case Step::Kind::Signal:
      step.signal->fired = true;
      // As finished_clock(), but in place: copying a clock that has just been changed stalls the host.
      step.signal->clock = lane.clock;
      step.signal->clock.advance(track_of(lane.pipe), lane.started_operations);
      for (Lane* waiting : step.signal->waiting) released_.push_back(waiting);
      break;
    case Step::Kind::Wait:
    case Step::Kind::Inherit:
      if (!step.signal->fired) {
        step.signal->waiting.push_back(&lane);
        return false;
      }
      lane.clock.join(step.assured != nullptr ? *step.assured : step.signal->clock);
      break;
    case Step::Kind::Barrier: lane.clock.advance(track_of(lane.pipe), lane.started_operations); break;
    case Step::Kind::Mark: ++lane.started_operations; break;
  }
  return true;
}

}  // namespace ptosim::sim
