// Every time in the model remembers what it followed from. The chain behind the last of them is the critical path.
#pragma once

#include <memory>

#include "isa/shared.hpp"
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
    if (detail != Detail::None) {
      const int64_t until_fold = latest_ ? latest_->until_fold - 1 : kLinksBetweenFolds;
      latest_ =
          isa::Shared<Link>::make(Leg{action, core, cause, time_, time_ + cycles}, until_fold, std::move(latest_));
      if (until_fold == 0) fold(detail);
    }
    time_ += cycles;
  }
  /// Sets the timeline's critical path to the chain from time zero to here.
  void trace_back(Timeline& timeline, Detail detail) const;

 private:
  static constexpr int64_t kLinksBetweenFolds = 256;

  /// The sum of some legs.
  struct Folded {
    void add(const Leg& leg, Detail detail);
    void add(const Timeline::Share& share);
    void add(const Folded& other);
    std::size_t size() const { return shares.size() + legs.size(); }

    isa::RecycledMap<std::size_t, Timeline::Share> shares;
    std::array<Timeline::Share*, 32> recent{};  // Some of those.
    std::vector<Leg> legs;
  };
  struct Link {
    // A long chain would overflow the stack if each link destroyed the next.
    ~Link() {
      while (before.is_only_owner()) before = std::move(before->before);
    }
    /// Sums up the links before it that nothing else leads to, so that a chain's memory does not grow with the run.
    void fold(Detail detail);

    Leg leg;
    int64_t until_fold = 0;
    isa::Shared<Link> before;
    isa::Shared<Folded> folded;  // What lay between `before` and this one.
  };

  void fold(Detail detail);

  Cycles time_ = 0;
  isa::Shared<Link> latest_;
};

}  // namespace ptosim::models
