#include "models/core_model.hpp"

#include <algorithm>

namespace ptosim::models {

using isa::Pipe;
using Kind = sim::Record::Kind;

CoreModel::CoreModel(const sc_core::sc_module_name& name, const Fabric& fabric, std::span<const sim::Record> records,
                     Timeline::Core& result)
    : sc_module(name),
      fabric_(fabric),
      records_(records),
      result_(result),
      flags_("flags", fabric.chip.flag_latency_cycles, fabric.signal_arrivals),
      queue_depth_(fabric.chip.queue_depth) {
  for (std::size_t i = 0; i < isa::kPipeCount; ++i) {
    pipes_.push_back(std::make_unique<PipeModel>(isa::kNames<Pipe>[i], fabric, flags_, dequeued_, result.tracks[i]));
  }
  SC_METHOD(issue);
}

void CoreModel::issue() {
  for (; !records_.empty(); records_ = records_.subspan(1)) {
    const sim::Record& record = records_.front();
    // Automatic synchronisation offers a signal after every op; only those that are used would be in a kernel.
    if (record.kind == Kind::Signal && record.implicit && !fabric_.recording.signals[record.link].awaited) continue;
    // S is the issuer's own pipe, so what waits there holds everything.
    if (pipe(Pipe::S).queued() > 0 || pipe(record.pipe).queued() >= queue_depth_) return next_trigger(dequeued_);
    if (record.kind != Kind::Drain) {
      pipe(record.pipe).enqueue(record);
    } else if (!pass_drain(record)) {
      return;
    }
    if (record.implicit) continue;
    records_ = records_.subspan(1);
    result_.tracks[index_of(Pipe::S)].busy += fabric_.chip.issue_cycles;
    return next_trigger(duration(fabric_.chip.issue_cycles));
  }
}

bool CoreModel::pass_drain(const sim::Record& record) {
  draining_since_ = std::min(draining_since_, now());
  if (std::ranges::any_of(pipes_, [](const auto& model) { return model->queued() > 0; })) {
    next_trigger(dequeued_);
    return false;
  }
  if (finished_at() > now()) {
    next_trigger(duration(finished_at() - now()));
    return false;
  }
  if (!record.implicit) pipe(Pipe::S).retire(record, draining_since_, now());
  draining_since_ = kNever;
  return true;
}

Cycles CoreModel::finished_at() const {
  Cycles latest = 0;
  for (const auto& model : pipes_) latest = std::max(latest, model->retired_at());
  return latest;
}

bool CoreModel::relieve_full_queue() {
  if (records_.empty() || pipe(records_.front().pipe).queued() < queue_depth_) return false;
  queue_depth_ *= 2;
  dequeued_.notify(sc_core::SC_ZERO_TIME);
  return true;
}

}  // namespace ptosim::models
