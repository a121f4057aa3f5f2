#include "models/core_model.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace ptosim::models {
namespace {

using isa::Pipe;
using Kind = sim::Action::Kind;

/// How far a core may run ahead of SystemC's clock. This changes no result. It only bounds how much is pending for that
/// clock: signals to other cores, and changes of wires.
constexpr Cycles kQuantumCycles = 1 << 15;
constexpr int64_t kRecordsBetweenPauses = 1 << 14;

}  // namespace

CoreModel::CoreModel(const sc_core::sc_module_name& name, const SharedModules& fabric, int core)
    : sc_module(name),
      fabric_(fabric),
      core_(core),
      next_(fabric.replay.recording.streams[core].records),
      flags_("flags", fabric.replay.chip.control.flag_latency_cycles, Cause::Sync, fabric.chains, fabric.signal_places),
      queue_depth_(static_cast<std::size_t>(fabric.replay.chip.control.queue_depth)),
      scalar_track_(fabric.timeline.cores[core].tracks[index_of(Pipe::S)]) {
  for (std::size_t i = 0; i < isa::kPipeCount; ++i) {
    const auto which = static_cast<Pipe>(i);
    pipes_[i] = std::make_unique<PipeModel>(isa::kNames<Pipe>[i], fabric, core, which, flags_, alarm_);
    if (which != Pipe::S && fabric.replay.recording.streams[core].operations[i] > 0)
      working_pipes_.push_back(pipes_[i].get());
  }
  alarm_.run_core = [this] { run(); };
  SC_METHOD(run);
  sensitive << alarm_.event;
}

void CoreModel::run() {
  const Cycles horizon = now() + kQuantumCycles;
  for (alarm_.is_awake = true;; ++next_) {
    while (alarm_.pipes != 0) {
      const int woken = std::countr_zero(alarm_.pipes);
      alarm_.pipes &= alarm_.pipes - 1;
      pipes_[woken]->step();
    }
    if (fabric_.chains.is_due_for_compaction()) fabric_.compact_chains();
    if (next_ == std::default_sentinel) break;
    if (ready_.time() > horizon) {
      // Wake a cycle early, so that the core's next request reaches the arbiter before the arbiter serves that cycle.
      alarm_.event.notify(until(ready_.time() - 1));
      break;
    }
    if (!issue(*next_)) break;
    if ((next_.position() + 1) % kRecordsBetweenPauses == 0) sc_core::sc_pause();
  }
  alarm_.is_awake = false;
}

inline bool CoreModel::issue(const sim::Record& record) {
  const sim::Action& action = *record.action;
  // Automatic synchronisation offers a signal after every op; only those that are used would be in a kernel.
  if (action.kind == Kind::Signal && action.implicit && fabric_.replay.recording.signals[record.link].waits == 0)
    return true;
  if (on_scalar_pipe_ != nullptr && !pass_scalar_pipe()) return false;
  if (action.kind == Kind::Drain) return pass_drain(action);
  PipeModel& target = pipe(action.pipe);
  if (target.queued_at(ready_.time()) >= queue_depth_ && !find_room(target, action)) return false;
  target.enqueue(record, next_.position(), ready_);
  // An action on S takes no time to issue, since the scalar unit runs it itself.
  if (action.pipe == Pipe::S) {
    on_scalar_pipe_ = &action;
  } else if (!action.implicit) {
    const Cycles cycles = fabric_.prices[action.number].issue;
    fabric_.chains.spend(ready_, cycles, Cause::Issue, {&action, core_});
    scalar_track_.busy += cycles;
  }
  return true;
}

// S is the scalar unit's own pipe, so nothing more is issued while an action runs or waits there.
bool CoreModel::pass_scalar_pipe() {
  const PipeModel& scalar = pipe(Pipe::S);
  if (!scalar.is_settled()) return false;
  const sim::Action* passed = std::exchange(on_scalar_pipe_, nullptr);
  if (passed->kind == Kind::Wait) note_hold({passed, scalar.latest(), ready_.time(), scalar.started_at()});
  ready_.follow(scalar.retired());
  return true;
}

inline bool CoreModel::find_room(PipeModel& target, const sim::Action& action) {
  const PipeModel::Queued* leaving = target.first_to_leave();
  if (leaving == nullptr) return false;
  note_hold({&action, leaving->latest, ready_.time(), leaving->moment.time()});
  ready_.follow(leaving->moment);
  target.queued_at(ready_.time());
  return true;
}

bool CoreModel::pass_drain(const sim::Action& drain) {
  if (!std::ranges::all_of(pipes_, &PipeModel::is_settled)) return false;
  const PipeModel& last =
      **std::ranges::max_element(pipes_, {}, [](const auto& model) { return model->retired().time(); });
  const Cycles since = ready_.time();
  ready_.follow(last.retired());
  const Hold hold{&drain, last.latest(), since, ready_.time()};
  note_hold(hold);
  if (drain.implicit) return true;
  pipe(Pipe::S).retire_drain(hold, next_.position(), ready_);
  ready_ = pipe(Pipe::S).retired();
  return true;
}

void CoreModel::note_hold(const Hold& hold) {
  for (PipeModel* model : working_pipes_) model->note_hold(hold);
}

bool CoreModel::relieve_full_queue(Cycles time) {
  if (next_ == std::default_sentinel || !pipe(Pipe::S).is_settled() || (*next_).action->kind == Kind::Drain)
    return false;
  const sim::Action* action = (*next_).action;
  note_hold({action, pipe(action->pipe).latest(), ready_.time(), time});
  fabric_.chains.spend(ready_, time - ready_.time(), Cause::Issue, {action, core_});
  queue_depth_ *= 2;
  alarm_.event.notify(sc_core::SC_ZERO_TIME);
  return true;
}

Moment CoreModel::end() const {
  // What is issued to a pipe that hangs is no part of the timeline.
  Moment end = std::ranges::all_of(pipes_, &PipeModel::is_settled) ? ready_ : Moment();
  for (const auto& model : pipes_) end.follow(model->retired());
  return end;
}

void CoreModel::list_moments(std::vector<Moment*>& moments) {
  moments.push_back(&ready_);
  flags_.list_moments(moments);
  for (const auto& model : pipes_) model->list_moments(moments);
}

void CoreModel::finish() {
  for (const auto& model : pipes_) model->finish();
}

}  // namespace ptosim::models
