#include "models/core_model.hpp"

#include <algorithm>
#include <utility>

namespace ptosim::models {

using isa::Pipe;
using Kind = sim::Action::Kind;

CoreModel::CoreModel(const sc_core::sc_module_name& name, const Fabric& fabric, int core)
    : sc_module(name),
      fabric_(fabric),
      core_(core),
      next_(fabric.replay.recording.streams[core].records),
      flags_("flags", fabric.replay.chip.control.flag_latency_cycles, Cause::Sync),
      queue_depth_(static_cast<std::size_t>(fabric.replay.chip.control.queue_depth)) {
  for (std::size_t i = 0; i < isa::kPipeCount; ++i)
    pipes_.push_back(
        std::make_unique<PipeModel>(isa::kNames<Pipe>[i], fabric, core, static_cast<Pipe>(i), flags_, dequeued_));
  SC_METHOD(issue);
}

void CoreModel::issue() {
  for (; next_ != std::default_sentinel; ++next_) {
    const sim::Record& record = *next_;
    const sim::Action& action = *record.action;
    // Automatic synchronisation offers a signal after every op; only those that are used would be in a kernel.
    if (action.kind == Kind::Signal && action.implicit && fabric_.replay.recording.signals[record.link].waits == 0)
      continue;
    if (!pass_scalar_pipe() || !catch_up()) return;
    if (action.kind == Kind::Drain) {
      if (!pass_drain(action)) return;
    } else {
      if (!find_room(action)) return;
      pipe(action.pipe).enqueue(record, next_.position(), ready_);
    }
    // What S runs itself needs no issuing.
    if (action.pipe == Pipe::S) {
      on_scalar_pipe_ = action.kind == Kind::Drain ? nullptr : &action;
    } else if (!action.implicit) {
      const Cycles cycles = fabric_.prices[action.number].issue;
      ready_.spend(cycles, Cause::Issue, &action, core_, fabric_.detail);
      fabric_.timeline.cores[core_].tracks[index_of(Pipe::S)].busy += cycles;
    }
  }
}

bool CoreModel::catch_up() {
  if (ready_.time() > now()) next_trigger(until(ready_.time()));
  return ready_.time() <= now();
}

// S is the issuer's own pipe, so what runs or waits there holds everything.
bool CoreModel::pass_scalar_pipe() {
  if (on_scalar_pipe_ == nullptr) return true;
  const PipeModel& scalar = pipe(Pipe::S);
  held_since_ = std::min(held_since_, now());
  if (!scalar.is_settled()) {
    next_trigger(dequeued_);
    return false;
  }
  const sim::Action* passed = std::exchange(on_scalar_pipe_, nullptr);
  end_hold(passed->kind == Kind::Wait ? passed : nullptr, scalar.latest());
  ready_.follow(scalar.retired());
  return true;
}

bool CoreModel::find_room(const sim::Action& action) {
  const PipeModel& target = pipe(action.pipe);
  if (target.queued() >= queue_depth_) {
    held_since_ = std::min(held_since_, now());
    next_trigger(dequeued_);
    return false;
  }
  if (held_since_ == kNever) return true;
  ready_.follow(target.dequeued_at());
  // A queue that was deepened has let nothing out.
  ready_.spend(now() - ready_.time(), Cause::Issue, &action, core_, fabric_.detail);
  end_hold(&action, target.latest());
  return true;
}

bool CoreModel::pass_drain(const sim::Action& drain) {
  held_since_ = std::min(held_since_, now());
  if (!std::ranges::all_of(pipes_, &PipeModel::is_settled)) {
    next_trigger(dequeued_);
    return false;
  }
  const PipeModel& last =
      **std::ranges::max_element(pipes_, {}, [](const auto& model) { return model->retired().time(); });
  ready_.follow(last.retired());
  if (!catch_up()) return false;
  const Awaited awaited = last.latest();
  const Cycles since = held_since_;
  end_hold(&drain, awaited);
  if (drain.implicit) return true;
  pipe(Pipe::S).retire_drain(&drain, next_.position(), awaited, since, ready_);
  ready_ = pipe(Pipe::S).retired();
  return true;
}

void CoreModel::end_hold(const sim::Action* wait, const Awaited& awaited) {
  const Cycles since = std::exchange(held_since_, kNever);
  for (std::size_t i = index_of(Pipe::S) + 1; i < pipes_.size() && wait != nullptr; ++i)
    pipes_[i]->note_hold(wait, awaited, since);
}

bool CoreModel::relieve_full_queue() {
  if (next_ == std::default_sentinel || pipe((*next_).action->pipe).queued() < queue_depth_) return false;
  queue_depth_ *= 2;
  dequeued_.notify(sc_core::SC_ZERO_TIME);
  return true;
}

Moment CoreModel::finish() {
  Moment end = ready_;
  for (const auto& model : pipes_) {
    model->finish();
    end.follow(model->retired());
  }
  return end;
}

}  // namespace ptosim::models
