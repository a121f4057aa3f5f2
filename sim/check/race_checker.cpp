#include "sim/check/race_checker.hpp"

#include <algorithm>
#include <utility>

#include "sim/api/signal.hpp"

namespace ptosim::sim {
namespace {

// An unrolled kernel without synchronisation has a race for each pair of its ops. Past this many races, a pair is
// listed only if one of its ops has fewer than kRacesOfEachOp, so that each op which races is still named.
constexpr std::size_t kRacesListedInFull = 1000;
constexpr int kRacesOfEachOp = 4;
/// This bounds the time for an event, however many ops have touched its bytes.
constexpr int kMaxIdleSteps = 64;

/// Whether the earlier touch is a write that needs a fence to reach the event's device.
bool crosses_devices(const Conflict& conflict, const Event& event) {
  return conflict.earlier.core->rank != event.core->rank && writes(conflict.earlier_touch.role) &&
         conflict.earlier.path != GmPath::Notify;
}

bool is_finished_read(const Conflict& conflict, const Clock& before) {
  const Epoch& epoch = conflict.earlier.epoch;
  return epoch.track == track_of(isa::Pipe::S) && !writes(conflict.earlier_touch.role) &&
         before.covers({epoch.core, Track::Reads, epoch.count});
}

}  // namespace

RaceChecker::Key RaceChecker::key_of(const EventSummary& earlier, const Event& later) const {
  const SourceOp* first = earlier.site;
  const SourceOp* second = later.origin.site;
  // A report names two places once, but a repair for any arguments needs each pipe and each direction.
  if (strictness_ == Strictness::AnyShape) return {first, second, earlier.pipe, later.pipe};
  return {std::min(first, second, std::less<>()), std::max(first, second, std::less<>()), {}, {}};
}

bool RaceChecker::has_room_for(const SourceOp* earlier, const SourceOp* later) {
  int& of_earlier = races_of_site_[earlier];
  int& of_later = races_of_site_[later];
  if (pairs_ == RacePairs::All && races_.size() >= kRacesListedInFull &&
      std::min(of_earlier, of_later) >= kRacesOfEachOp) {
    crowded_.insert(later);
    return false;
  }
  ++of_earlier;
  ++of_later;
  return true;
}

bool RaceChecker::record(const Conflict& conflict, const Subject& subject, std::optional<OrderingRule> rule) {
  const EventSummary& earlier = conflict.earlier;
  const EventPtr& event = subject.event;
  const Key sites = key_of(earlier, *event);
  auto found = race_of_sites_.find(sites);
  const bool is_new = found == race_of_sites_.end();
  if (is_new) {
    if (!has_room_for(earlier.site, event->origin.site)) return false;
    found = race_of_sites_.emplace(sites, races_.size()).first;
    races_.emplace_back();
  }
  auto& [race, latest_event] = races_[found->second];
  if (is_new || (race.doubtful_rule && !rule)) {
    const EventPtr first = conflict.earlier_event();
    race = {{first, conflict.earlier_touch},     {event, conflict.touch}, conflict.bytes, race.count, rule,
            subject.before.covers(earlier.epoch)};
    // A pipe that was held up runs its operation after ones that were issued later.
    if (earlier.core == event->core && first->issued > event->issued) std::swap(race.first, race.second);
    if (earlier.core != event->core)
      race.missing = overtaking_signal(*first, subject.before, crosses_devices(conflict, *event));
  }
  if (std::exchange(latest_event, events_) != events_) ++race.count;
  return is_new;
}

bool RaceChecker::judge(const Conflict& conflict, Subject& subject) {
  const EventSummary& earlier = conflict.earlier;
  const Event& event = *subject.event;
  const Clock& before = subject.before;
  const bool has_notify = earlier.path == GmPath::Notify || event.path == GmPath::Notify;
  if (has_notify &&
      (strictness_ == Strictness::Default || !writes(conflict.earlier_touch.role) || !writes(conflict.touch.role)))
    return false;
  if (before.covers(earlier.epoch) && (!crosses_devices(conflict, event) || is_fenced(earlier, before))) return false;

  const std::optional<OrderingRule> rule =
      !earlier.epoch.shares_track(event.epoch) && is_finished_read(conflict, before)
          ? OrderingRule::ValueUsed
          : rule_for(arch_, conflict, event, subject.chain, subject.sources);
  if (rule && accepts(strictness_, *rule)) {
    ++passed_by_rule_[isa::index_of(*rule)];
    return !covers_earlier_ops(*rule, conflict) && ++subject.idle_steps < kMaxIdleSteps;
  }
  const bool is_new = record(conflict, subject, rule);
  return pairs_ == RacePairs::All && (is_new || ++subject.idle_steps < kMaxIdleSteps);
}

const Chain& RaceChecker::chain_of(const Event& event, const Clock& before) {
  static const Chain none;
  if (event.pipe != isa::Pipe::V || arch_ != isa::Arch::A3 || !accepts(strictness_, OrderingRule::LongVectorChain))
    return none;
  const int core = event.epoch.core;
  const uint32_t finished = before.count(core, event.epoch.track);
  // After a barrier, an op on short tiles neither follows a chain nor starts one.
  if (finished + 1 == event.epoch.count && std::ranges::none_of(event.touches, is_long_tile, &ByteAccess::bytes))
    return none;
  if (core >= std::ssize(chains_)) chains_.resize(core + 1);
  return chains_[core].add(event, finished);
}

const Chain& RaceChecker::sources_of(const Event& event, const Clock& before) {
  static const Chain none;
  if (event.pipe != isa::Pipe::V || arch_ != isa::Arch::A3 || strictness_ == Strictness::AnyShape) return none;
  const int core = event.epoch.core;
  if (core >= std::ssize(sources_)) sources_.resize(core + 1);
  return sources_[core].add(event, before.count(core, event.epoch.track));
}

void RaceChecker::on_event(const EventPtr& event, const Clock& before) {
  if (event->path == GmPath::Polled || event->facet == Facet::Effect) return;
  ++events_;
  Subject subject{event, before, chain_of(*event, before), sources_of(*event, before)};
  log_.check_and_add(
      event, [&](const Conflict& conflict) { return judge(conflict, subject); },
      [&before, core = event->epoch.core](const Epoch& epoch) { return epoch.core == core && before.covers(epoch); });
}

void RaceChecker::on_sync_event(const SyncEvent& sync_event) {
  using enum SyncEvent::Kind;
  CrossCoreEvents& events = cross_core_events_[sync_event.core->index];
  if (sync_event.kind == Fence) events.fences.push_back(sync_event);
  if (sync_event.kind == Signal || sync_event.kind == Notify) events.signals.push_back(sync_event);
  if (sync_event.kind == Receive) events.receipts.push_back(sync_event);
}

bool RaceChecker::is_fenced(const EventSummary& write, const Clock& before) const {
  return std::ranges::any_of(cross_core_events_, [&](const auto& entry) {
    const std::vector<SyncEvent>& fences = entry.second.fences;
    if (fences.empty() || fences.front().core->rank != write.core->rank) return false;
    const auto first = std::ranges::partition_point(
        fences, [&](const SyncEvent& fence) { return !fence.signal->clock.covers(write.epoch); });
    return first != fences.end() && before.covers(first->epoch);
  });
}

std::optional<MissingSync> RaceChecker::overtaking_signal(const Event& event, const Clock& before,
                                                          bool needs_fence) const {
  const auto events = cross_core_events_.find(event.core->index);
  if (events == cross_core_events_.end() || event.epoch.track == Track::Engine) return std::nullopt;
  const std::vector<SyncEvent>& signals = events->second.signals;
  const auto end =
      std::ranges::partition_point(signals, [&](const SyncEvent& signal) { return before.covers(signal.epoch); });
  if (end == signals.begin() || std::prev(end)->issued < event.issued) return std::nullopt;
  const SyncEvent& signal = *std::prev(end);
  return MissingSync{{event.origin.site, event.pipe},
                     {signal.site, signal.pipe},
                     needs_fence || signal.kind == SyncEvent::Kind::Notify};
}

std::optional<MissingSync> RaceChecker::bypassed_wait(const Event& first, const Event& second) const {
  const auto events = cross_core_events_.find(second.core->index);
  if (events == cross_core_events_.end()) return std::nullopt;
  for (const SyncEvent& receipt : events->second.receipts) {
    if (receipt.issued > second.issued) break;
    if (receipt.pipe != second.pipe && receipt.signal->fired && receipt.signal->clock.covers(first.epoch))
      return MissingSync{{receipt.site, receipt.pipe}, {second.origin.site, second.pipe}};
  }
  return std::nullopt;
}

std::vector<Race> RaceChecker::races() const {
  std::vector<Race> races;
  races.reserve(races_.size());
  for (const Listed& listed : races_) {
    Race& race = races.emplace_back(listed.race);
    const Event& first = *race.first.event;
    const Event& second = *race.second.event;
    race.has_unlisted_neighbours = crowded_.contains(second.origin.site);
    if (first.core != second.core) {
      if (!race.missing) race.missing = bypassed_wait(first, second);
      if (!race.missing) race.missing = bypassed_wait(second, first);
    } else if (first.epoch.track != Track::Engine && !first.shares_tile_op_with(second)) {
      race.missing = {{first.origin.site, first.pipe}, {second.origin.site, second.pipe}};
    }
  }
  return races;
}

}  // namespace ptosim::sim
