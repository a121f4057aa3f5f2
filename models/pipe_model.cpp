#include "models/pipe_model.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ptosim::models {
namespace {

using Kind = sim::Action::Kind;

/// The pipes that keep several transfers in flight, even across a set. On the others a set holds the pipe until it
/// fires.
constexpr isa::EnumSet<isa::Pipe> kMovesGm{isa::Pipe::MTE2, isa::Pipe::MTE3, isa::Pipe::FIX};

/// The number of lines in the scalar unit's data cache. It is assumed, and is the same for every chip.
constexpr std::size_t kScalarLines = 256;

}  // namespace

PipeModel::PipeModel(const sc_core::sc_module_name& name, const SharedModules& fabric, int core, isa::Pipe pipe,
                     SignalUnit& flags, Alarm& alarm)
    : sc_module(name),
      fabric_(fabric),
      chains_(fabric.chains),
      signals_(fabric.replay.recording.signals.data()),
      core_(core),
      pipe_(pipe),
      flags_(flags),
      alarm_(alarm),
      sync_cycles_(static_cast<Cycles>(fabric.replay.chip.control.sync_cycles)),
      operations_to_come_(fabric.replay.recording.streams[core].operations[index_of(pipe)]),
      operations_left_(operations_to_come_),
      track_(fabric.timeline.cores[core].tracks[index_of(pipe)]) {
  const sim::CoreInfo& info = fabric.timeline.cores[core].info;
  if (!fabric.listener.wants_wires() || !pipes_of(info.kind).contains(pipe)) return;
  busy_wire_ = fabric.wires.add({{info.name, basename(), "busy"}});
  line_wire_ = fabric.wires.add({{info.name, basename(), "line"}, 32});
  waiting_wire_ = fabric.wires.add({{info.name, basename(), "waits_at_line"}, 32});
  queued_wire_ = fabric.wires.add({{info.name, basename(), "queued"}, 32});
}

void PipeModel::enqueue(const sim::Record& record, int64_t position, const Moment& issued) {
  const bool was_settled = is_settled();
  Queued& queued = queue_.push();
  queued.record = record;
  queued.position = position;
  queued.moment = issued;
  if (record.action->kind == Kind::Run) --operations_to_come_;
  if (queued_wire_) queued_wire_->add(1, issued.time());
  if (was_settled) start(queued);
}

void PipeModel::step() {
  while (!transfer_) {
    for (; !holds_.empty() && holds_.front().first <= slice_.record; holds_.pop_front()) stall(holds_.front().second);
    if (started_ == queue_.end() || !start(queue_[started_])) return;
  }
}

inline void PipeModel::open_slice(const sim::Action* action, int64_t position) {
  slice_.action = action;
  slice_.record = position;
  slice_.started = ready_.time();
  slice_.memory_wait = slice_.hbm_bytes = 0;
  slice_.set = {};
}

inline void PipeModel::begin_slice(Queued& next) {
  ++started_;
  next.moment = ready_;
  if (queued_wire_) queued_wire_->add(-1, ready_.time());
  open_slice(next.record.action, next.position);
}

[[gnu::always_inline]] inline void PipeModel::retire(Cycles startup, Cause cause) {
  slice_.released = ready_.time();
  slice_.begin = std::max(slice_.started, retired_.time());
  if (ready_.time() + startup >= retired_.time() + sync_cycles_) {
    retired_ = ready_;
    spend(retired_, startup, Cause::Startup);
  } else {
    spend(retired_, sync_cycles_, cause);
  }
  slice_.end = retired_.time();
  fabric_.listener.on_slice(slice_);
}

[[gnu::always_inline]] inline void PipeModel::pass() {
  spend(ready_, sync_cycles_, Cause::Sync);
  retire(0, Cause::Sync);
}

inline void PipeModel::retire_operation(Cycles startup) {
  retire(startup, Cause::Work);
  const Cycles added = slice_.end - std::max(slice_.started, std::exchange(busy_until_, slice_.end));
  track_.busy += added;
  track_.memory_wait += std::min(slice_.memory_wait, added);
  if (busy_wire_) show_busy(slice_.started, slice_.end);
}

void PipeModel::show_busy(Cycles begin, Cycles end) {
  busy_wire_->hold(1, begin, end);
  line_wire_->hold(slice_.action->site->location.line, begin, end);
}

bool PipeModel::start(Queued& next) {
  ready_.follow(next.moment);
  switch (next.record.action->kind) {
    case Kind::Run:
      begin_slice(next);
      start_operation(next.record);
      break;
    case Kind::Signal: start_signal(next); break;
    case Kind::Wait:
      if (!start_wait(next)) return false;
      break;
    case Kind::Barrier:
    case Kind::Drain:
      ready_.follow(retired_);
      begin_slice(next);
      pass();
      break;
  }
  next.latest = latest_;
  return true;
}

inline void PipeModel::start_signal(Queued& next) {
  const sim::Record& record = next.record;
  if (!kMovesGm.contains(pipe_)) ready_.follow(retired_);
  begin_slice(next);
  pass();
  if (signals_[record.link].waits > 0)
    carrier_of(record).fire(record.link, {retired_, latest_, {core_, pipe_, slice_.begin}}, record.action);
}

inline bool PipeModel::start_wait(Queued& next) {
  const sim::Record& record = next.record;
  const Cycles reached_at = ready_.time();
  if (waiting_wire_) waiting_wire_->set(record.action->site->location.line, reached_at);
  const SignalUnit::Arrival* arrival = carrier_of(record).take(record.link, signals_[record.link].waits, alarm_, pipe_);
  if (arrival == nullptr) return false;
  ready_.follow(arrival->moment);
  if (waiting_wire_) waiting_wire_->set(0, ready_.time());
  begin_slice(next);
  slice_.set = arrival->set;
  if (arrival->moment.time() > retired_.time() && arrival->follows.action != nullptr) latest_ = arrival->follows;
  stall({record.action, arrival->follows, reached_at, ready_.time()});
  pass();
  return true;
}

inline void PipeModel::start_operation(const sim::Record& record) {
  const Price& price = fabric_.prices[record.action->number];
  --operations_left_;
  latest_ = {record.action, core_};
  Timeline::Arithmetic& arithmetic = price.work.cube_macs > 0 ? fabric_.timeline.cube : fabric_.timeline.vector;
  arithmetic.flops += price.work.flops;
  arithmetic.cycles_at_peak += price.cycles_at_peak;
  if (price.uses_gm()) {
    transfer_.emplace(record, price.work.move, ready_.time());
    return request_piece();
  }
  spend(ready_, price.interval + (pipe_ == isa::Pipe::S ? scalar_miss(record) : 0), Cause::Work);
  retire_operation(price.startup);
}

Cycles PipeModel::scalar_miss(const sim::Record& record) {
  const isa::Profile& profile = record.action->profile;
  if (profile.in_gm.empty() || profile.op == nullptr) return 0;
  if (cached_lines_.size() == kScalarLines) cached_lines_.clear();
  const bool misses = cached_lines_.insert(record.link / isa::kCacheLineBytes).second;
  if (!misses || !profile.op->traits.contains(isa::Trait::GivesElement)) return 0;
  return std::llround(fabric_.replay.chip.path(isa::Space::Gm, isa::Space::Vec).startup_cycles);
}

void PipeModel::request_piece() {
  const int number = static_cast<int>(core_ * isa::kPipeCount + index_of(pipe_));
  fabric_.memory.arbiter().request(transfer_->time, number, *this);
}

void PipeModel::take_turn(Cycles cycle) {
  Transfer& transfer = *transfer_;
  fabric_.memory.serve(transfer);
  if (busy_wire_) show_busy(cycle, static_cast<Cycles>(std::ceil(transfer.time)));
  if (!transfer.is_done()) return request_piece();
  const Price& price = fabric_.prices[slice_.action->number];
  const Cycles interval = std::max(static_cast<Cycles>(std::ceil(transfer.time)) - slice_.started, price.interval);
  const Cycles hbm_wait = std::min(static_cast<Cycles>(transfer.hbm_wait), interval - price.interval);
  const Cycles l2_wait = std::min(static_cast<Cycles>(transfer.l2_wait), interval - price.interval - hbm_wait);
  slice_.memory_wait = hbm_wait + l2_wait;
  slice_.hbm_bytes = transfer.hbm_bytes;
  spend(ready_, interval - slice_.memory_wait, Cause::Work);
  spend(ready_, l2_wait, Cause::L2);
  spend(ready_, hbm_wait, Cause::Hbm);
  retire_operation(price.startup + fabric_.memory.latency_of(transfer));
  transfer_.reset();
  alarm_.ring_at_once(pipe_);
}

void PipeModel::count_stall(const Hold& hold) {
  const auto& [wait, awaited, since, end] = hold;
  const Cycles begin = std::max(since, retired_.time());
  fabric_.listener.on_stall({core_, pipe_, wait, awaited, begin, end});
  // A pipe that has done its last operation is not held back by anything.
  if (fabric_.detail == Detail::None || (operations_left_ == 0 && pipe_ != isa::Pipe::S)) return;
  const std::pair key{wait->number, awaited.action != nullptr ? awaited.action->number + 1 : 0};
  Timeline::Stalls*& stalls = recent_stalls_[isa::slot_of_hash((key.first << 20) + key.second, kRecentStallBits)];
  if (stalls == nullptr || stalls->wait != wait || stalls->awaited != awaited.action)
    stalls = &stalls_.try_emplace(key, Timeline::Stalls{core_, pipe_, wait, awaited.action}).first->second;
  stalls->cycles += end - begin;
  ++stalls->count;
}

void PipeModel::weigh(const Hold& hold) {
  if (is_settled()) return stall(hold);
  // The pipe cannot resume in the past, so a hold that has already ended will never count as a stall.
  while (!holds_.empty() && holds_.front().second.end <= now()) holds_.pop_front();
  holds_.emplace_back(queue_[queue_.end() - 1].position, hold);
}

void PipeModel::retire_drain(const Hold& drain, int64_t position, const Moment& passed) {
  stall(drain);
  if (drain.awaited.action != nullptr) latest_ = drain.awaited;
  ready_ = passed;
  open_slice(drain.wait, position);
  pass();
}

void PipeModel::list_moments(std::vector<Moment*>& moments) {
  moments.insert(moments.end(), {&ready_, &retired_});
  for (std::size_t number = queue_.begin(); number < queue_.end(); ++number) moments.push_back(&queue_[number].moment);
}

void PipeModel::finish() {
  for (const auto& entry : stalls_) fabric_.timeline.stalls.push_back(entry.second);
  if (is_settled()) return;
  const Cycles since = std::min(std::max(ready_.time(), retired_.time()), fabric_.timeline.cycles);
  fabric_.listener.on_hang({core_, pipe_, queue_[started_].record.action, {}, since});
}

}  // namespace ptosim::models
