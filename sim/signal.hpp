// Every kind of synchronisation comes down to signals: one pipe fires one, and other pipes wait for it.
// A mechanism (flags, buffer ids, FIFOs) only decides, as it is issued, which wait belongs to which signal.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sim/clock.hpp"
#include "sim/site.hpp"

namespace ptosim::sim {

struct Lane;
class Channel;

struct Signal {
  std::optional<uint64_t> number;  // In the recording.
  const Channel* channel = nullptr;
  Origin set_at;  // These two are empty until the set is issued.
  const Lane* set_on = nullptr;
  const Lane* awaited_on = nullptr;  // The latest to issue a wait.
  bool fired = false;
  Clock clock;  // What had finished when it fired.
  isa::RecycledVector<Lane*> waiting;
};

using SignalPtr = isa::Shared<Signal>;

/// Pairs the n-th set with the n-th wait, whichever of the two is issued first.
class Channel {
 public:
  /// `name` completes "waits for ...", and `remedy` says what to do if a wait is never satisfied.
  struct Wording {
    std::string name;
    std::string remedy;
  };

  /// Most channels are never reported, so the wording can wait until one is.
  Channel(std::function<Wording()> wording, bool crosses_cores)
      : wording_(std::move(wording)), crosses_cores_(crosses_cores) {}
  Channel(std::string name, std::string remedy, bool crosses_cores)
      : Channel([wording = Wording{std::move(name), std::move(remedy)}] { return wording; }, crosses_cores) {}

  SignalPtr next_set() { return next(sets_, waits_); }
  SignalPtr next_wait() { return next(waits_, sets_); }

  std::string name() const { return wording_().name; }
  std::string remedy() const { return wording_().remedy; }
  int64_t sets() const { return sets_; }
  int64_t waits() const { return waits_; }
  bool crosses_cores() const { return crosses_cores_; }
  /// The latest set, if no wait has been issued for it.
  const Signal* latest_unclaimed() const { return sets_ > waits_ ? unpaired_.back().get() : nullptr; }
  std::deque<SignalPtr> unclaimed() const {
    return {sets_ > waits_ ? unpaired_.begin() : unpaired_.end(), unpaired_.end()};
  }

 private:
  SignalPtr next(int64_t& own, int64_t other) {
    if (own++ >= other) {
      unpaired_.push_back(isa::Shared<Signal>::make());
      unpaired_.back()->channel = this;
      return unpaired_.back();
    }
    SignalPtr signal = std::move(unpaired_.front());
    unpaired_.pop_front();
    return signal;
  }

  std::function<Wording()> wording_;
  bool crosses_cores_;
  int64_t sets_ = 0;
  int64_t waits_ = 0;
  isa::RecycledDeque<SignalPtr> unpaired_;
};

}  // namespace ptosim::sim
