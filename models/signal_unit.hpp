#pragma once

#include <map>
#include <vector>

#include "models/time.hpp"

namespace ptosim::models {

/// Carries signals from set to wait: a core's flag file, or the chip's cross-core unit.
class SignalUnit final : public sc_core::sc_module {
 public:
  /// `arrivals` has an entry for each signal of the recording, at first kNever.
  SignalUnit(const sc_core::sc_module_name& name, Cycles latency, std::vector<Cycles>& arrivals)
      : sc_module(name), latency_(latency), arrivals_(arrivals) {}

  void fire(uint64_t signal, Cycles at) {
    arrivals_[signal] = at + latency_;
    const auto [first, last] = sleepers_.equal_range(signal);
    for (auto sleeper = first; sleeper != last; ++sleeper) sleeper->second->notify(duration(arrivals_[signal] - now()));
    sleepers_.erase(first, last);
  }

  /// When the signal arrives. If that is not known yet it is kNever, and `wake` is notified on its arrival.
  Cycles arrival(uint64_t signal, sc_core::sc_event& wake) {
    if (arrivals_[signal] == kNever) sleepers_.emplace(signal, &wake);
    return arrivals_[signal];
  }

 private:
  Cycles latency_;
  std::vector<Cycles>& arrivals_;
  std::multimap<uint64_t, sc_core::sc_event*> sleepers_;
};

}  // namespace ptosim::models
