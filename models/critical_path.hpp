// Every time in the model remembers what it followed from. The chain behind the last of them is the critical path.
#pragma once

#include <memory>

#include "models/timeline.hpp"

namespace ptosim::models {

class Moment {
 public:
  Cycles time() const { return time_; }

  /// Moves on to the other if that is later.
  void follow(const Moment& other) {
    if (other.time_ > time_) *this = other;
  }
  /// Moves on by what an action spends.
  void spend(Cycles cycles, Cause cause, const sim::Action* action, int core, Detail detail) {
    if (cycles <= 0) return;
    if (detail != Detail::None) link({action, core, cause, time_, time_ + cycles}, detail);
    time_ += cycles;
  }
  /// Sets the timeline's critical path to the chain from time zero to here.
  void trace_back(Timeline& timeline, Detail detail) const;

 private:
  struct Link;

  void link(const Leg& leg, Detail detail);

  Cycles time_ = 0;
  std::shared_ptr<Link> latest_;
};

}  // namespace ptosim::models
