#pragma once

#include <functional>
#include <optional>

#include "models/critical_path.hpp"
#include "models/time.hpp"

namespace ptosim::models {

/// Wakes a core for those of its pipes that can go on.
struct Alarm {
  void ring(isa::Pipe pipe) {
    pipes |= 1U << index_of(pipe);
    if (!is_awake) event.notify(sc_core::SC_ZERO_TIME);
  }

  /// From another process, without the round through SystemC.
  void ring_at_once(isa::Pipe pipe) {
    pipes |= 1U << index_of(pipe);
    run_core();
  }

  std::function<void()> run_core;
  uint32_t pipes = 0;  // A bit for each.
  bool is_awake = false;
  sc_core::sc_event event;
};

/// Carries signals from set to wait: a core's flag file, or the chip's cross-core unit.
class SignalUnit final : public sc_core::sc_module {
 public:
  struct Arrival {
    Moment moment;
    Awaited follows;
    Slice::Set set;
  };

  SignalUnit(const sc_core::sc_module_name& name, double latency_cycles, Cause cause)
      : sc_module(name), latency_(static_cast<Cycles>(latency_cycles)), cause_(cause) {}

  /// The moment is that of the set, which is `action`.
  void fire(uint64_t signal, Arrival arrival, const sim::Action* action, Detail detail) {
    arrival.moment.spend(latency_, cause_, action, arrival.set.core, detail);
    Entry& entry = entries_[signal];
    for (const auto& [alarm, pipe] : entry.sleepers) alarm->ring(pipe);
    entry.arrival = std::move(arrival);
  }

  /// Absent if the signal has not fired, and then the alarm rings once it has. It is forgotten after its last wait.
  std::optional<Arrival> take(uint64_t signal, uint32_t waits, Alarm& alarm, isa::Pipe pipe) {
    const auto found = entries_.try_emplace(signal).first;
    Entry& entry = found->second;
    if (!entry.arrival) entry.sleepers.emplace_back(&alarm, pipe);
    if (!entry.arrival || ++entry.passed < waits) return entry.arrival;
    std::optional<Arrival> arrival = std::move(entry.arrival);
    entries_.erase(found);
    return arrival;
  }

 private:
  struct Entry {
    Entry() {}  // Not defaulted, or the map would clear all of it first.

    std::optional<Arrival> arrival;
    isa::RecycledVector<std::pair<Alarm*, isa::Pipe>> sleepers;
    uint32_t passed = 0;
  };

  Cycles latency_;
  Cause cause_;
  isa::RecycledMap<uint64_t, Entry> entries_;
};

}  // namespace ptosim::models
