#include "models/pipe_model.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ptosim::models {
namespace {

using Kind = sim::Action::Kind;

/// These keep several transfers in flight, and a set among them. On the others a set holds the pipe until it fires.
constexpr isa::EnumSet<isa::Pipe> kMovesGm{isa::Pipe::MTE2, isa::Pipe::MTE3, isa::Pipe::FIX};

/// The scalar unit's data cache.
constexpr uint64_t kScalarLineBytes = 64;
constexpr std::size_t kScalarLines = 256;

}  // namespace

PipeModel::PipeModel(const sc_core::sc_module_name& name, const Fabric& fabric, int core, isa::Pipe pipe,
                     SignalUnit& flags, sc_core::sc_event& dequeued)
    : sc_module(name),
      fabric_(fabric),
      core_(core),
      pipe_(pipe),
      flags_(flags),
      dequeued_(dequeued),
      sync_cycles_(static_cast<Cycles>(fabric.replay.chip.control.sync_cycles)),
      operations_left_(fabric.replay.recording.streams[core].operations[index_of(pipe)]) {
  SC_METHOD(step);
  const sim::CoreInfo& info = fabric.timeline.cores[core].info;
  if (!fabric.listener.wants_wires() || !pipes_of(info.kind).contains(pipe)) return;
  busy_wire_ = fabric.wires.add({{info.name, basename(), "busy"}});
  line_wire_ = fabric.wires.add({{info.name, basename(), "line"}, 32});
  waiting_wire_ = fabric.wires.add({{info.name, basename(), "waits_at_line"}, 32});
  queued_wire_ = fabric.wires.add({{info.name, basename(), "queued"}, 32});
}

void PipeModel::enqueue(const sim::Record& record, int64_t position, const Moment& issued) {
  if (is_settled()) {
    ready_.follow(issued);
    enqueued_.notify(sc_core::SC_ZERO_TIME);
  }
  queue_.push_back({record, position});
  if (queued_wire_) queued_wire_->set(queue_.size());
}

// Every exit names the one thing that the pipe waits for: work, a signal or time.
void PipeModel::step() {
  if (transfer_) return move_piece();
  if (queue_.empty()) return next_trigger(enqueued_);
  const auto [record, position] = queue_.front();
  reached_at_ = std::min(reached_at_, now());
  if (!may_start(record)) return;

  queue_.pop_front();
  if (queued_wire_) queued_wire_->set(queue_.size());
  dequeued_at_ = ready_;
  dequeued_.notify(sc_core::SC_ZERO_TIME);
  slice_ = {.action = record.action, .core = core_, .record = position, .started = now()};
  start(record);
  reached_at_ = kNever;
  if (!transfer_) next_trigger(until(ready_.time()));
}

SignalUnit& PipeModel::carrier_of(const sim::Record& record) {
  return fabric_.replay.recording.signals[record.link].crosses_cores != 0 ? fabric_.cross_core : flags_;
}

bool PipeModel::may_start(const sim::Record& record) {
  if (record.action->kind == Kind::Wait) {
    if (waiting_wire_) waiting_wire_->set(record.action->site->location.line);
    const SignalUnit::Arrival* arrival = carrier_of(record).arrival(record.link, signal_arrived_);
    if (arrival == nullptr) {
      next_trigger(signal_arrived_);
      return false;
    }
    ready_.follow(arrival->moment);
  } else if (record.action->kind == Kind::Barrier ||
             (record.action->kind == Kind::Signal && !kMovesGm.contains(pipe_))) {
    ready_.follow(retired_);
  }
  if (ready_.time() > now()) next_trigger(until(ready_.time()));
  return ready_.time() <= now();
}

void PipeModel::start(const sim::Record& record) {
  if (record.action->kind == Kind::Run) return start_operation(record);
  if (record.action->kind == Kind::Wait) start_wait(record);
  spend(ready_, sync_cycles_, Cause::Sync);
  retire(0);
  if (record.action->kind == Kind::Signal && fabric_.replay.recording.signals[record.link].waits > 0)
    carrier_of(record).fire(record.link, {retired_, latest_, {core_, pipe_, slice_.begin}}, record.action,
                            fabric_.detail);
}

void PipeModel::start_wait(const sim::Record& record) {
  if (waiting_wire_) waiting_wire_->set(0);
  SignalUnit& carrier = carrier_of(record);
  const SignalUnit::Arrival& arrival = *carrier.arrival(record.link, signal_arrived_);
  slice_.set = arrival.set;
  if (arrival.moment.time() > retired_.time() && arrival.follows.action != nullptr) latest_ = arrival.follows;
  stall(record.action, arrival.follows, reached_at_);
  carrier.pass(record.link, fabric_.replay.recording.signals[record.link].waits);
}

void PipeModel::start_operation(const sim::Record& record) {
  const Price& price = fabric_.prices[record.action->number];
  --operations_left_;
  latest_ = {record.action, core_};
  Timeline::Arithmetic& arithmetic = price.work.cube_macs > 0 ? fabric_.timeline.cube : fabric_.timeline.vector;
  arithmetic.flops += price.work.flops;
  arithmetic.cycles_at_peak += price.cycles_at_peak;
  if (price.uses_gm()) {
    transfer_.emplace(record, price.work.move, now());
    return move_piece();
  }
  spend(ready_, price.interval + scalar_miss(record), Cause::Work);
  retire(price.startup);
}

Cycles PipeModel::scalar_miss(const sim::Record& record) {
  const isa::Profile& profile = record.action->profile;
  if (pipe_ != isa::Pipe::S || profile.in_gm.empty() || profile.op == nullptr) return 0;
  if (cached_lines_.size() == kScalarLines) cached_lines_.clear();
  const bool misses = cached_lines_.insert(record.link / kScalarLineBytes).second;
  if (!misses || !profile.op->traits.contains(isa::Trait::GivesElement)) return 0;
  return std::llround(fabric_.replay.chip.path(isa::Space::Gm, isa::Space::Vec).startup_cycles);
}

void PipeModel::move_piece() {
  Transfer& transfer = *transfer_;
  fabric_.memory.serve(transfer);
  if (!transfer.is_done()) {
    const auto next = static_cast<Cycles>(transfer.time);
    if (busy_wire_) {
      busy_wire_->hold(1, next + 1);
      line_wire_->hold(slice_.action->site->location.line, next + 1);
    }
    return next_trigger(until(next));
  }
  const Price& price = fabric_.prices[slice_.action->number];
  const Cycles interval = std::max(static_cast<Cycles>(std::ceil(transfer.time)) - slice_.started, price.interval);
  const Cycles hbm_wait = std::min(static_cast<Cycles>(transfer.hbm_wait), interval - price.interval);
  const Cycles l2_wait = std::min(static_cast<Cycles>(transfer.l2_wait), interval - price.interval - hbm_wait);
  slice_.memory_wait = hbm_wait + l2_wait;
  slice_.hbm_bytes = transfer.hbm_bytes;
  spend(ready_, interval - slice_.memory_wait, Cause::Work);
  spend(ready_, l2_wait, Cause::L2);
  spend(ready_, hbm_wait, Cause::Hbm);
  retire(price.startup + fabric_.memory.latency_of(transfer));
  transfer_.reset();
  // The issuer may be waiting to learn when this ends.
  dequeued_.notify(sc_core::SC_ZERO_TIME);
  next_trigger(until(ready_.time()));
}

void PipeModel::retire(Cycles startup) {
  const bool is_operation = slice_.action->kind == Kind::Run;
  slice_.released = ready_.time();
  slice_.begin = std::max(slice_.started, retired_.time());
  if (ready_.time() + startup >= retired_.time() + sync_cycles_) {
    retired_ = ready_;
    spend(retired_, startup, Cause::Startup);
  } else {
    spend(retired_, sync_cycles_, is_operation ? Cause::Work : Cause::Sync);
  }
  slice_.end = retired_.time();
  fabric_.listener.on_slice(slice_);
  if (!is_operation) return;
  Timeline::Track& track = fabric_.timeline.cores[core_].tracks[index_of(pipe_)];
  const Cycles added = slice_.end - std::max(slice_.started, std::exchange(busy_until_, slice_.end));
  track.busy += added;
  track.memory_wait += std::min(slice_.memory_wait, added);
  if (!busy_wire_) return;
  busy_wire_->hold(1, slice_.end);
  line_wire_->hold(slice_.action->site->location.line, slice_.end);
}

void PipeModel::stall(const sim::Action* wait, const Awaited& awaited, Cycles since) {
  const Cycles begin = std::max(since, retired_.time());
  if (begin >= now()) return;
  fabric_.listener.on_stall({core_, pipe_, wait, awaited, begin, now()});
  // A pipe that has done its last operation is not held back by anything.
  if (fabric_.detail == Detail::None || (operations_left_ == 0 && pipe_ != isa::Pipe::S)) return;
  const std::pair key{wait->number, awaited.action != nullptr ? awaited.action->number + 1 : 0};
  Timeline::Stalls& stalls =
      stalls_.try_emplace(key, Timeline::Stalls{core_, pipe_, wait, awaited.action}).first->second;
  stalls.cycles += now() - begin;
  ++stalls.count;
}

void PipeModel::note_hold(const sim::Action* wait, const Awaited& awaited, Cycles since) {
  if (is_settled() && operations_left_ > 0) stall(wait, awaited, since);
}

void PipeModel::retire_drain(const sim::Action* drain, int64_t position, const Awaited& awaited, Cycles since,
                             const Moment& passed) {
  stall(drain, awaited, since);
  if (awaited.action != nullptr) latest_ = awaited;
  slice_ = {.action = drain, .core = core_, .record = position, .started = now()};
  ready_ = passed;
  spend(ready_, sync_cycles_, Cause::Sync);
  retire(0);
}

void PipeModel::finish() {
  for (const auto& entry : stalls_) fabric_.timeline.stalls.push_back(entry.second);
  if (!queue_.empty())
    fabric_.listener.on_hang({core_, pipe_, queue_.front().record.action, {}, std::max(reached_at_, retired_.time())});
}

}  // namespace ptosim::models
