#include "models/pipe_model.hpp"

#include <algorithm>

#include "models/cost.hpp"

namespace ptosim::models {

using Kind = sim::Record::Kind;

PipeModel::PipeModel(const sc_core::sc_module_name& name, const Fabric& fabric, SignalUnit& flags,
                     sc_core::sc_event& dequeued, Timeline::Track& track)
    : sc_module(name), fabric_(fabric), flags_(flags), dequeued_(dequeued), track_(track) {
  SC_METHOD(step);
}

void PipeModel::enqueue(const sim::Record& record) {
  queue_.push_back(&record);
  if (queue_.size() == 1) enqueued_.notify(sc_core::SC_ZERO_TIME);
}

// Every exit names the one thing that the pipe waits for: work, a signal or time.
void PipeModel::step() {
  if (queue_.empty()) return next_trigger(enqueued_);
  const sim::Record& record = *queue_.front();
  reached_at_ = std::min(reached_at_, now());
  const Cycles ready = can_start_at(record);
  if (ready == kNever) return next_trigger(signal_arrived_);
  if (ready > now()) return next_trigger(duration(ready - now()));

  const Cycles interval = start(record);
  queue_.pop_front();
  reached_at_ = kNever;
  dequeued_.notify(sc_core::SC_ZERO_TIME);
  next_trigger(duration(interval));
}

SignalUnit& PipeModel::carrier_of(const sim::Record& record) {
  return fabric_.recording.signals[record.link].crosses_cores ? fabric_.cross_core : flags_;
}

Cycles PipeModel::can_start_at(const sim::Record& record) {
  if (record.kind == Kind::Wait) return carrier_of(record).arrival(record.link, signal_arrived_);
  return record.kind == Kind::Barrier ? retired_at_ : now();
}

Cycles PipeModel::start(const sim::Record& record) {
  Cost cost{fabric_.chip.sync_cycles};
  if (record.kind == Kind::Run) {
    const isa::Work& work = record.work;
    cost = cost_of(fabric_.chip, work);
    if (work.amount > 0 && work.cost == isa::CostClass::Move &&
        (work.from == isa::Space::Gm || work.to == isa::Space::Gm)) {
      cost.interval = std::max(cost.interval, fabric_.memory.transfer(record.link, work.amount) - now());
    }
  }
  retire(record, reached_at_, now() + cost.interval + cost.startup);
  // A set does not hold up its pipe. It only fires late, as it retires behind the work before it.
  if (record.kind == Kind::Signal) carrier_of(record).fire(record.link, retired_at_);
  return cost.interval;
}

void PipeModel::retire(const sim::Record& record, Cycles reached, Cycles done) {
  const Cycles begin = std::max(now(), retired_at_);
  const Cycles end = std::max(done, begin + fabric_.chip.sync_cycles);
  if (record.kind == Kind::Run) track_.busy += end - begin;
  if (fabric_.keep_slices) track_.slices.push_back({record, now(), std::max(reached, retired_at_), begin, end});
  retired_at_ = end;
}

}  // namespace ptosim::models
