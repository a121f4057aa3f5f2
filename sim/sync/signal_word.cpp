#include "sim/sync/signal_word.hpp"

#include <algorithm>

namespace ptosim::sim {

void SignalWord::catch_up(int64_t found) {
  if (found == value_) return;
  value_ = found;
  rounds_ = {{found}};
  rounds_of_core_.clear();
}

void SignalWord::notify(int64_t found, int64_t value, bool adds, const SignalPtr& signal, const Epoch& epoch) {
  catch_up(found);
  value_ = adds ? value_ + value : value;
  if (adds) {
    std::vector<Add>& own = rounds_.back().adds[epoch.core];
    const Add last = own.empty() ? Add{} : own.back();
    own.push_back(
        {signal, epoch, last.raised + std::max<int64_t>(value, 0), last.lowered + std::min<int64_t>(value, 0)});
  } else {
    rounds_.push_back({value, signal});
  }
  rounds_of_core_[epoch.core].emplace_back(epoch, rounds_.size() - 1);
}

bool SignalWord::passes_without(const Round& round, const Add* absent, const Clock& known, const CanPass& can_pass) {
  int64_t least = round.start;
  int64_t most = round.start;
  for (const auto& entry : round.adds) {
    const std::vector<Add>& adds = entry.second;
    const auto sums_while = [&](const auto& holds) {
      const auto end = std::ranges::partition_point(adds, holds);
      return end == adds.begin() ? std::pair<int64_t, int64_t>() : std::pair(end[-1].raised, end[-1].lowered);
    };
    const auto certain = sums_while([&](const Add& add) { return known.covers(add.epoch); });
    const auto possible =
        sums_while([&](const Add& add) { return absent == nullptr || !add.signal->clock.covers(absent->epoch); });
    least += certain.first + possible.second;
    most += possible.first + certain.second;
  }
  return can_pass(least, most);
}

const SignalWord::Round& SignalWord::round_for(const Clock& known, const CanPass& can_pass) const {
  // The word cannot go back to before a notify that the core knows of.
  std::size_t first = 0;
  for (const auto& entry : rounds_of_core_) {
    const auto end =
        std::ranges::partition_point(entry.second, [&](const auto& notify) { return known.covers(notify.first); });
    if (end != entry.second.begin()) first = std::max(first, end[-1].second);
  }
  while (first + 1 < rounds_.size() && !passes_without(rounds_[first], nullptr, known, can_pass)) ++first;
  return rounds_[first];
}

std::vector<SignalPtr> SignalWord::one_needed_of(const Clock& known, const CanPass& can_pass) const {
  const Round& round = round_for(known, can_pass);
  int64_t value = round.start;
  std::vector<SignalPtr> candidates;
  for (const auto& entry : round.adds) {
    const std::vector<Add>& adds = entry.second;
    const auto news = std::ranges::partition_point(adds, [&](const Add& add) { return known.covers(add.epoch); });
    if (news != adds.begin()) value += news[-1].raised + news[-1].lowered;
    if (news != adds.end()) candidates.push_back(news->signal);
  }
  return can_pass(value, value) ? std::vector<SignalPtr>() : candidates;
}

std::vector<SignalPtr> SignalWord::needed_by(int64_t found, const Clock& known, const CanPass& can_pass) {
  catch_up(found);
  const Round& round = round_for(known, can_pass);
  std::vector<SignalPtr> needed;
  if (round.set) needed.push_back(round.set);
  for (const auto& entry : round.adds) {
    const std::vector<Add>& adds = entry.second;
    const auto news = std::ranges::partition_point(adds, [&](const Add& add) { return known.covers(add.epoch); });
    const auto end = std::partition_point(
        news, adds.end(), [&](const Add& add) { return !passes_without(round, &add, known, can_pass); });
    if (end != news) needed.push_back(end[-1].signal);
  }
  return needed;
}

}  // namespace ptosim::sim
