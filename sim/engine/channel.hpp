// A channel decides which wait belongs to which signal, for a flag that is set and awaited many times.
#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <optional>
#include <string>

#include "sim/api/signal.hpp"

namespace ptosim::sim {

/// Pairs the n-th set with the n-th wait, whichever of the two is issued first.
class Channel {
 public:
  /// The text with which findings describe the channel. `name` completes "waits for ...", and `remedy` says what to do
  /// if a wait is never satisfied.
  struct Wording {
    std::string name;
    std::string remedy;
  };

  /// `wording` is called only for a report, as most channels are never reported. `source` is the pipe that sets the
  /// flag, and is absent if another core does.
  Channel(std::function<Wording()> wording, std::optional<isa::Pipe> source)
      : wording_(std::move(wording)), source_(source) {}
  Channel(std::string name, std::string remedy, std::optional<isa::Pipe> source)
      : Channel([wording = Wording{std::move(name), std::move(remedy)}] { return wording; }, source) {}

  SignalPtr next_set() { return next(sets_, waits_); }
  SignalPtr next_wait() { return next(waits_, sets_); }
  /// Notes that a stuck wait was let through. One surplus set is then no leak, as it may be meant for that wait.
  void pass_over() { ++passed_over_; }
  /// Takes back one wait. `signal` is the oldest signal that has no set or, if all have one, the latest that had a
  /// wait.
  void withdraw_wait(SignalPtr signal) {
    if (waits_-- > sets_) return unpaired_.pop_front();
    unpaired_.push_front(std::move(signal));
  }

  std::string name() const { return wording_().name; }
  std::string remedy() const { return wording_().remedy; }
  int64_t sets() const { return sets_; }
  int64_t waits() const { return waits_; }
  bool was_passed_over() const { return passed_over_ > 0; }
  std::optional<isa::Pipe> source() const { return source_; }
  bool crosses_cores() const { return !source_; }
  /// Returns the signal of the latest set if no wait has been issued for it, or else null.
  const Signal* latest_unclaimed() const { return surplus() > 0 ? unpaired_.back().get() : nullptr; }
  std::deque<SignalPtr> unclaimed() const { return {unpaired_.end() - surplus(), unpaired_.end()}; }

 private:
  int64_t surplus() const { return std::max<int64_t>(sets_ - waits_ - passed_over_, 0); }
  SignalPtr next(int64_t& own, int64_t other) {
    if (own++ >= other) {
      unpaired_.push_back(isa::make_counted<Signal>());
      unpaired_.back()->channel = this;
      return unpaired_.back();
    }
    SignalPtr signal = std::move(unpaired_.front());
    unpaired_.pop_front();
    return signal;
  }

  std::function<Wording()> wording_;
  std::optional<isa::Pipe> source_;
  int64_t sets_ = 0;
  int64_t waits_ = 0;
  int64_t passed_over_ = 0;
  isa::RecycledDeque<SignalPtr> unpaired_;
};

}  // namespace ptosim::sim
