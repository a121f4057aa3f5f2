// The timing model of flags, within a core and between cores.
#pragma once

#include <functional>
#include <utility>

#include "models/critical_path.hpp"
#include "models/time.hpp"

namespace ptosim::models {

/// Wakes a core's process, and tells it which of its pipes can go on.
struct Alarm {
  void ring(isa::Pipe pipe) {
    pipes |= 1U << index_of(pipe);
    if (!is_awake) event.notify(sc_core::SC_ZERO_TIME);
  }

  /// Runs the core directly from another process, without going through SystemC's scheduler.
  void ring_at_once(isa::Pipe pipe) {
    pipes |= 1U << index_of(pipe);
    run_core();
  }

  std::function<void()> run_core;
  uint32_t pipes = 0;  // A bit for each pipe that can go on.
  bool is_awake = false;
  sc_core::sc_event event;
};

/// Carries signals from set to wait: a core's flag file, or the chip's cross-core unit.
class SignalUnit final : public sc_core::sc_module {
 public:
  /// A fired signal: when it arrives, the operation that its set waited for, and where that set ran.
  struct Arrival {
    Moment moment;
    Awaited follows;
    Slice::Set set;
  };

  /// `places` maps each signal to its entry. It starts with a zero for each signal, and is shared by all units.
  SignalUnit(const sc_core::sc_module_name& name, double latency_cycles, Cause cause, Chains& chains,
             std::vector<uint32_t>& places)
      : sc_module(name),
        latency_(static_cast<Cycles>(latency_cycles)),
        cause_(cause),
        chains_(chains),
        places_(places) {}

  /// Fires a signal. `action` is the set, and `arrival.moment` is its time, to which this adds the unit's latency.
  void fire(uint64_t signal, const Arrival& arrival, const sim::Action* action) {
    Entry& entry = entry_of(signal);
    entry.arrival = arrival;
    entry.has_fired = true;
    chains_.spend(entry.arrival.moment, latency_, cause_, {action, arrival.set.core});
    for (const auto& [alarm, pipe] : entry.sleepers) alarm->ring(pipe);
    entry.sleepers.clear();
  }

  /// Passes one of the signal's `waits` waits, and returns its arrival. If the signal has not fired, it returns null
  /// and rings the alarm later. A signal is forgotten after its last wait, so the pointer is valid only until the next
  /// call.
  const Arrival* take(uint64_t signal, uint32_t waits, Alarm& alarm, isa::Pipe pipe) {
    Entry& entry = entry_of(signal);
    if (!entry.has_fired) {
      entry.sleepers.emplace_back(&alarm, pipe);
      return nullptr;
    }
    if (++entry.passed == waits) {
      entry.has_fired = false;
      entry.passed = 0;
      entry.next_free = std::exchange(first_free_, places_[signal]);
    }
    return &entry.arrival;
  }

  void list_moments(std::vector<Moment*>& moments) {
    for (Entry& entry : entries_) {
      if (entry.has_fired) moments.push_back(&entry.arrival.moment);
    }
  }

 private:
  /// The state of a signal that has fired or is being waited for.
  struct Entry {
    Arrival arrival;
    isa::RecycledVector<std::pair<Alarm*, isa::Pipe>> sleepers;
    uint32_t passed = 0;
    uint32_t next_free = 0;
    bool has_fired = false;
  };

  Entry& entry_of(uint64_t signal) {
    uint32_t& place = places_[signal];
    if (place == 0) {
      if (first_free_ == 0) add_entry();
      place = std::exchange(first_free_, entries_[first_free_].next_free);
    }
    return entries_[place];
  }
  [[gnu::noinline]] void add_entry() {
    first_free_ = entries_.size();
    entries_.emplace_back();
  }

  Cycles latency_;
  Cause cause_;
  Chains& chains_;
  std::vector<uint32_t>& places_;          // For each signal, its index in `entries_`.
  isa::RecycledVector<Entry> entries_{1};  // The first is never used.
  uint32_t first_free_ = 0;
};

}  // namespace ptosim::models
