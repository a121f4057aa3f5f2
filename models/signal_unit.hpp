#pragma once

#include <unordered_map>
#include <vector>

#include "models/critical_path.hpp"
#include "models/time.hpp"

namespace ptosim::models {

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
    for (sc_core::sc_event* sleeper : entry.sleepers) sleeper->notify(until(arrival.moment.time()));
    entry.arrival = std::move(arrival);
  }

  /// Null if the signal has not fired, and then `wake` is notified on its arrival.
  const Arrival* arrival(uint64_t signal, sc_core::sc_event& wake) {
    Entry& entry = entries_[signal];
    if (!entry.arrival) entry.sleepers.push_back(&wake);
    return entry.arrival ? &*entry.arrival : nullptr;
  }

  /// Forgets the signal once all of its waits have passed.
  void pass(uint64_t signal, uint32_t waits) {
    const auto entry = entries_.find(signal);
    if (++entry->second.passed == waits) entries_.erase(entry);
  }

 private:
  struct Entry {
    std::optional<Arrival> arrival;
    std::vector<sc_core::sc_event*> sleepers;
    uint32_t passed = 0;
  };

  Cycles latency_;
  Cause cause_;
  std::unordered_map<uint64_t, Entry> entries_;
};

}  // namespace ptosim::models
