#include "sim/race_checker.hpp"

#include <algorithm>

#include "sim/signal.hpp"

namespace ptosim::sim {

RaceChecker::Key RaceChecker::key_of(const Actor& earlier, const Event& later) const {
  const Site* first = earlier.site;
  const Site* second = later.origin.site;
  // A report names two places once, but a repair for any arguments needs each pipe and each direction.
  if (trust_ == Trust::ForAnyShape) return {first, second, earlier.pipe, later.pipe};
  return {std::min(first, second, std::less<>()), std::max(first, second, std::less<>()), {}, {}};
}

void RaceChecker::on_event(const EventPtr& event, const Clock& before) {
  if (event->path == Path::Polled) return;
  isa::RecycledVector<std::size_t> counted;
  const auto judge = [&](const Conflict& conflict) {
    const Actor& earlier = conflict.earlier;
    const bool ordered = before.covers(earlier.mark);
    const bool has_notify = earlier.path == Path::Notify || event->path == Path::Notify;
    if (has_notify && (trust_ == Trust::All || !writes(conflict.earlier_touch.role) || !writes(conflict.touch.role)))
      return;
    const bool crosses_devices =
        earlier.core->rank != event->core->rank && writes(conflict.earlier_touch.role) && earlier.path != Path::Notify;
    if (ordered && (!crosses_devices || is_fenced(earlier, before))) return;
    const auto excuse = earlier.mark.shares_track(event->mark) ? excuse_for(arch_, conflict, *event) : std::nullopt;
    if (excuse && accepts(trust_, *excuse)) {
      ++excused_[isa::index_of(*excuse)];
      return;
    }

    const auto sites = key_of(earlier, *event);
    const auto [found, is_new] = race_of_sites_.try_emplace(sites, races_.size());
    if (is_new) races_.emplace_back();
    Race& race = races_[found->second];
    if (is_new || (race.doubtful_excuse && !excuse)) {
      const EventPtr first = conflict.earlier_event();
      race = {{first, conflict.earlier_touch}, {event, conflict.touch}, conflict.bytes, race.count, excuse, ordered};
      // A pipe that was held up runs its operation after ones that were issued later.
      if (earlier.core == event->core && first->issued > event->issued) std::swap(race.first, race.second);
      if (earlier.core != event->core) race.gap = overtaking_signal(*first, before, crosses_devices);
    }
    if (std::ranges::find(counted, found->second) != counted.end()) return;
    counted.push_back(found->second);
    ++race.count;
  };
  log_.check_and_add(event, judge, [&before, core = event->mark.core](const Mark& mark) {
    return mark.core == core && before.covers(mark);
  });
}

void RaceChecker::on_milestone(const Milestone& milestone) {
  using enum Milestone::Kind;
  Dealings& dealings = dealings_[milestone.core->index];
  if (milestone.kind == Fence) dealings.fences.push_back(milestone);
  if (milestone.kind == Signal || milestone.kind == Notify) dealings.signals.push_back(milestone);
  if (milestone.kind == Receive) dealings.receipts.push_back(milestone);
}

bool RaceChecker::is_fenced(const Actor& write, const Clock& before) const {
  return std::ranges::any_of(dealings_, [&](const auto& entry) {
    const std::vector<Milestone>& fences = entry.second.fences;
    if (fences.empty() || fences.front().core->rank != write.core->rank) return false;
    const auto first = std::ranges::partition_point(
        fences, [&](const Milestone& fence) { return !fence.signal->clock.covers(write.mark); });
    return first != fences.end() && before.covers(first->mark);
  });
}

std::optional<Gap> RaceChecker::overtaking_signal(const Event& event, const Clock& before, bool needs_fence) const {
  const auto dealings = dealings_.find(event.core->index);
  if (dealings == dealings_.end() || event.mark.track == Track::Engine) return std::nullopt;
  const std::vector<Milestone>& signals = dealings->second.signals;
  const auto end =
      std::ranges::partition_point(signals, [&](const Milestone& signal) { return before.covers(signal.mark); });
  if (end == signals.begin() || std::prev(end)->issued < event.issued) return std::nullopt;
  const Milestone& signal = *std::prev(end);
  return Gap{{event.origin.site, event.pipe},
             {signal.site, signal.pipe},
             needs_fence || signal.kind == Milestone::Kind::Notify};
}

std::optional<Gap> RaceChecker::bypassed_wait(const Event& first, const Event& second) const {
  const auto dealings = dealings_.find(second.core->index);
  if (dealings == dealings_.end()) return std::nullopt;
  for (const Milestone& receipt : dealings->second.receipts) {
    if (receipt.issued > second.issued) break;
    if (receipt.pipe != second.pipe && receipt.signal->fired && receipt.signal->clock.covers(first.mark))
      return Gap{{receipt.site, receipt.pipe}, {second.origin.site, second.pipe}};
  }
  return std::nullopt;
}

std::vector<Race> RaceChecker::races() const {
  std::vector<Race> races = races_;
  for (Race& race : races) {
    const Event& first = *race.first.event;
    const Event& second = *race.second.event;
    if (first.core != second.core) {
      if (!race.gap) race.gap = bypassed_wait(first, second);
      if (!race.gap) race.gap = bypassed_wait(second, first);
    } else if (first.mark.track != Track::Engine) {
      race.gap = {{first.origin.site, first.pipe}, {second.origin.site, second.pipe}};
    }
  }
  return races;
}

}  // namespace ptosim::sim
