#include "models/critical_path.hpp"

#include <algorithm>

namespace ptosim::models {
namespace {

constexpr int64_t kLinksBetweenFolds = 256;

/// The sum of some legs.
struct Folded {
  void add(const Leg& leg, Detail detail) {
    add({leg.action, leg.cause, leg.end - leg.begin});
    if (detail == Detail::Legs) legs.push_back(leg);
  }
  void add(const Timeline::Share& share) {
    const std::size_t key = share.action->number * isa::kNames<Cause>.size() + isa::index_of(share.cause);
    shares.try_emplace(key, Timeline::Share{share.action, share.cause}).first->second.cycles += share.cycles;
  }
  void add(const Folded& other) {
    for (const auto& entry : other.shares) add(entry.second);
    legs.insert(legs.end(), other.legs.begin(), other.legs.end());
  }
  std::size_t size() const { return shares.size() + legs.size(); }

  isa::RecycledMap<std::size_t, Timeline::Share> shares;
  std::vector<Leg> legs;
};

}  // namespace

struct Moment::Link {
  Link(const Leg& own, std::shared_ptr<Link> earlier)
      : leg(own), before(std::move(earlier)), until_fold(before ? before->until_fold - 1 : kLinksBetweenFolds) {}
  // A long chain would overflow the stack if each link destroyed the next.
  ~Link() {
    while (before && before.use_count() == 1) before = std::move(before->before);
  }
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;

  /// Sums up the links before it that nothing else leads to, so that a chain's memory does not grow with the run.
  void fold(Detail detail) {
    for (; before && before.use_count() == 1; before = std::move(before->before)) {
      if (before->folded && (!folded || folded->size() < before->folded->size())) std::swap(folded, before->folded);
      if (!folded) folded = std::make_unique<Folded>();
      if (before->folded) folded->add(*before->folded);
      folded->add(before->leg, detail);
    }
  }

  Leg leg;
  std::shared_ptr<Link> before;
  int64_t until_fold;
  std::unique_ptr<Folded> folded;  // What lay between `before` and this one.
};

void Moment::link(const Leg& leg, Detail detail) {
  latest_ = isa::make_recycled<Link>(leg, std::move(latest_));
  if (latest_->until_fold > 0) return;
  int64_t length = 0;
  for (Link* link = latest_.get(); link != nullptr; link = link->before.get(), ++length) link->fold(detail);
  latest_->until_fold = kLinksBetweenFolds + length;
}

void Moment::trace_back(Timeline& timeline, Detail detail) const {
  Folded all;
  for (const Link* link = latest_.get(); link != nullptr; link = link->before.get()) {
    all.add(link->leg, detail);
    if (link->folded) all.add(*link->folded);
  }
  for (const auto& entry : all.shares) timeline.critical_path.push_back(entry.second);
  std::ranges::sort(timeline.critical_path, {},
                    [](const Timeline::Share& share) { return std::pair(share.action->number, share.cause); });
  timeline.legs = std::move(all.legs);
  std::ranges::sort(timeline.legs, {}, &Leg::begin);
}

}  // namespace ptosim::models
