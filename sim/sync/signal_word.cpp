#include "sim/sync/signal_word.hpp"

#include <algorithm>

namespace ptosim::sim {

void SignalWord::catch_up(int64_t found) {
  if (found == value_) return;
  value_ = found;
  epochs_ = {{found}};
  epochs_of_core_.clear();
}

void SignalWord::notify(int64_t found, int64_t value, bool adds, const SignalPtr& signal, const Mark& mark) {
  catch_up(found);
  value_ = adds ? value_ + value : value;
  if (adds) {
    std::vector<Add>& own = epochs_.back().adds[mark.core];
    const Add last = own.empty() ? Add{} : own.back();
    own.push_back(
        {signal, mark, last.raised + std::max<int64_t>(value, 0), last.lowered + std::min<int64_t>(value, 0)});
  } else {
    epochs_.push_back({value, signal});
  }
  epochs_of_core_[mark.core].emplace_back(mark, epochs_.size() - 1);
}

bool SignalWord::passes_without(const Epoch& epoch, const Add* absent, const Clock& known, const CanPass& can_pass) {
  int64_t least = epoch.start;
  int64_t most = epoch.start;
  for (const auto& entry : epoch.adds) {
    const std::vector<Add>& adds = entry.second;
    const auto sums_while = [&](const auto& holds) {
      const auto end = std::ranges::partition_point(adds, holds);
      return end == adds.begin() ? std::pair<int64_t, int64_t>() : std::pair(end[-1].raised, end[-1].lowered);
    };
    const auto certain = sums_while([&](const Add& add) { return known.covers(add.mark); });
    const auto possible =
        sums_while([&](const Add& add) { return absent == nullptr || !add.signal->clock.covers(absent->mark); });
    least += certain.first + possible.second;
    most += possible.first + certain.second;
  }
  return can_pass(least, most);
}

const SignalWord::Epoch& SignalWord::epoch_for(const Clock& known, const CanPass& can_pass) const {
  // The word cannot go back to before a notify that the core knows of.
  std::size_t first = 0;
  for (const auto& entry : epochs_of_core_) {
    const auto end =
        std::ranges::partition_point(entry.second, [&](const auto& notify) { return known.covers(notify.first); });
    if (end != entry.second.begin()) first = std::max(first, end[-1].second);
  }
  while (first + 1 < epochs_.size() && !passes_without(epochs_[first], nullptr, known, can_pass)) ++first;
  return epochs_[first];
}

std::vector<SignalPtr> SignalWord::one_needed_of(const Clock& known, const CanPass& can_pass) const {
  const Epoch& epoch = epoch_for(known, can_pass);
  int64_t value = epoch.start;
  std::vector<SignalPtr> candidates;
  for (const auto& entry : epoch.adds) {
    const std::vector<Add>& adds = entry.second;
    const auto news = std::ranges::partition_point(adds, [&](const Add& add) { return known.covers(add.mark); });
    if (news != adds.begin()) value += news[-1].raised + news[-1].lowered;
    if (news != adds.end()) candidates.push_back(news->signal);
  }
  return can_pass(value, value) ? std::vector<SignalPtr>() : candidates;
}

std::vector<SignalPtr> SignalWord::needed_by(int64_t found, const Clock& known, const CanPass& can_pass) {
  catch_up(found);
  const Epoch& epoch = epoch_for(known, can_pass);
  std::vector<SignalPtr> needed;
  if (epoch.set) needed.push_back(epoch.set);
  for (const auto& entry : epoch.adds) {
    const std::vector<Add>& adds = entry.second;
    const auto news = std::ranges::partition_point(adds, [&](const Add& add) { return known.covers(add.mark); });
    const auto end = std::partition_point(
        news, adds.end(), [&](const Add& add) { return !passes_without(epoch, &add, known, can_pass); });
    if (end != news) needed.push_back(end[-1].signal);
  }
  return needed;
}

}  // namespace ptosim::sim
