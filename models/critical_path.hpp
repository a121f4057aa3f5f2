// Every time in the model remembers what it followed from. The chain behind the last of them is the critical path.
#pragma once

#include <span>

#include "models/timeline.hpp"

namespace ptosim::models {

class Moment {
 public:
  Cycles time() const { return time_; }

  /// Moves on to the other if that is later.
  void follow(const Moment& other) {
    if (other.time_ > time_) *this = other;
  }

 private:
  friend class Chains;

  Cycles time_ = 0;
  std::size_t link_ = 0;  // Zero is the start of time.
};

/// The links of all moments, in the order in which they were made. Nothing counts who holds one: now and then those
/// that no moment leads to are dropped, and the others are summed up, so that memory does not grow with the run.
class Chains {
 public:
  /// Who spends some cycles.
  struct Spender {
    const sim::Action* action;
    int core;
  };

  Chains(const sim::Recording& recording, Detail detail);

  void spend(Moment& moment, Cycles cycles, Cause cause, Spender spender) {
    if (cycles <= 0) return;
    moment.time_ += cycles;
    if (detail_ == Detail::None) return;
    if (size_ == room_) grow();
    links_[size_] = {cycles, moment.link_, spender.action, spender.core, cause};
    moment.link_ = size_++;
  }

  bool is_due_for_compaction() const { return size_ >= compact_at_; }
  /// No other moment may be used afterwards.
  void compact(std::span<Moment* const> in_use);
  /// Sets the timeline's critical path to the chain from time zero to `end`. This too compacts.
  void trace_back(Moment end, Timeline& timeline);

 private:
  struct Link {
    Cycles cycles;
    std::size_t before;
    const sim::Action* action;
    int core;
    Cause cause;
  };

  [[gnu::noinline]] void grow();
  /// Adds a link to those that are kept, or to the one like it among those from `first` on.
  void keep(const Link& link, std::size_t first);

  Detail detail_;
  std::vector<Link> links_;
  std::size_t size_ = 1;
  std::size_t room_;
  std::size_t compact_at_;
  std::vector<Link> kept_;
  std::vector<std::size_t> latest_kept_;  // By action and cause.
};

}  // namespace ptosim::models
