#include "models/critical_path.hpp"

#include <algorithm>

namespace ptosim::models {

inline void Moment::Folded::add(const Timeline::Share& share) {
  const std::size_t key = share.action->number * isa::kNames<Cause>.size() + isa::index_of(share.cause);
  Timeline::Share*& sum = recent[key % recent.size()];
  if (sum == nullptr || sum->action != share.action || sum->cause != share.cause)
    sum = &shares.try_emplace(key, Timeline::Share{share.action, share.cause}).first->second;
  sum->cycles += share.cycles;
}

inline void Moment::Folded::add(const Leg& leg, Detail detail) {
  add({leg.action, leg.cause, leg.end - leg.begin});
  if (detail == Detail::Legs) legs.push_back(leg);
}

void Moment::Folded::add(const Folded& other) {
  for (const auto& entry : other.shares) add(entry.second);
  legs.insert(legs.end(), other.legs.begin(), other.legs.end());
}

void Moment::Link::fold(Detail detail) {
  for (; before.is_only_owner(); before = std::move(before->before)) {
    if (before->folded && (!folded || folded->size() < before->folded->size())) std::swap(folded, before->folded);
    if (!folded) folded = isa::Shared<Folded>::make();
    if (before->folded) folded->add(*before->folded);
    folded->add(before->leg, detail);
  }
}

void Moment::fold(Detail detail) {
  int64_t length = 0;
  for (Link* link = latest_.get(); link != nullptr; link = link->before.get(), ++length) link->fold(detail);
  latest_->until_fold = kLinksBetweenFolds + 2 * length;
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
