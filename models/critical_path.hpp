// Finds the critical path. Every time in the model records the earlier time that it followed from, and the chain behind
// the last one is the critical path.
#pragma once

#include <span>

#include "models/timeline.hpp"

namespace ptosim::models {

/// A time in cycles, with a link to the chain of actions that led up to it.
class Moment {
 public:
  Cycles time() const { return time_; }

  /// Becomes the other moment if that is later.
  void follow(const Moment& other) {
    if (other.time_ > time_) *this = other;
  }

 private:
  friend class Chains;

  Cycles time_ = 0;
  std::size_t link_ = 0;  // An index into the links of Chains. Zero is the start of time.
};

/// Stores the links of all moments, in the order in which they were made. Links have no reference counts. Instead a
/// periodic compaction drops those that no moment leads to and sums up the others, so that memory does not grow with
/// the run.
class Chains {
 public:
  /// The action and the core to which some cycles are charged.
  struct Spender {
    const sim::Action* action;
    int core;
  };

  Chains(const sim::Recording& recording, Detail detail);

  /// Advances the moment by `cycles`, and adds a link that says why.
  void spend(Moment& moment, Cycles cycles, Cause cause, Spender spender) {
    if (cycles <= 0) return;
    moment.time_ += cycles;
    if (detail_ == Detail::None) return;
    if (size_ == room_) grow();
    links_[size_] = {cycles, moment.link_, spender.action, spender.core, cause};
    moment.link_ = size_++;
  }

  bool is_due_for_compaction() const { return size_ >= compact_at_; }
  /// Drops the links that none of these moments leads to. No other moment may be used afterwards.
  void compact(std::span<Moment* const> in_use);
  /// Sets the timeline's critical path to the chain from time zero to `end`. It compacts, so no other moment may be
  /// used afterwards.
  void trace_back(Moment end, Timeline& timeline);

 private:
  /// One step of a chain. `before` is the index of the previous link.
  struct Link {
    Cycles cycles;
    std::size_t before;
    const sim::Action* action;
    int core;
    Cause cause;
  };

  [[gnu::noinline]] void grow();
  /// Appends a link to `kept_`. For Detail::Totals, a link from `first` on with the same action and cause takes its
  /// cycles instead.
  void keep(const Link& link, std::size_t first);

  Detail detail_;
  std::vector<Link> links_;
  std::size_t size_ = 1;
  std::size_t room_;
  std::size_t compact_at_;
  std::vector<Link> kept_;
  std::vector<std::size_t> latest_kept_;  // For each action and cause, its latest index in `kept_`.
};

}  // namespace ptosim::models
