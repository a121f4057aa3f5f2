#include "sim/sync/counter.hpp"

#include <algorithm>

#include "sim/engine/core_context.hpp"
#include "sim/engine/launch_state.hpp"
#include "sim/engine/scalar_unit.hpp"
#include "sim/sync/flags.hpp"

namespace ptosim::sim {

void CreditCounter::take(CoreContext& core, isa::Pipe pipe, Credit credit, const OpInstance& origin) {
  ScalarUnit& scalar_unit = core.scalar_unit();
  const int64_t issued = scalar_unit.next_issue();
  const auto guaranteed = core.state().guaranteed_clocks.find({scalar_unit.info().index, issued});
  const bool is_guaranteed =
      guaranteed != core.state().guaranteed_clocks.end() && guaranteed->second.size() == credit->size();
  for (std::size_t i = 0; i < credit->size(); ++i)
    scalar_unit.wait(pipe, (*credit)[i], origin, i > 0, is_guaranteed ? &guaranteed->second[i] : nullptr);
  if (pipe != isa::Pipe::S)
    core.announce({.kind = SyncEvent::Kind::Receive, .site = origin.site, .pipe = pipe, .signal = credit->front()});
  credits_.push_back({std::move(credit), scalar_unit.new_epoch(pipe), issued});
}

bool CreditCounter::has_mixed_pipes() const {
  const auto same_senders = [&](const Entry& entry) {
    return std::ranges::equal(
        *entry.sets, *credits_.front().sets, {}, [](const SignalPtr& set) { return set->set_on->scalar_unit; },
        [](const SignalPtr& set) { return set->set_on->scalar_unit; });
  };
  const auto same_pipes = [&](const Entry& entry) {
    return std::ranges::equal(*entry.sets, *credits_.front().sets, {}, &Signal::set_on, &Signal::set_on);
  };
  return !std::ranges::all_of(credits_, same_pipes) && std::ranges::all_of(credits_, same_senders);
}

std::vector<Clock> CreditCounter::guaranteed_clocks_of(std::size_t wait) const {
  // Sets that lie further apart overflow the counter.
  const std::size_t first = wait - std::min(wait, kMaxPending);
  const std::size_t end = std::min(credits_.size(), wait + kMaxPending + 1);
  std::vector<Clock> clocks;
  for (std::size_t sender = 0; sender < credits_[wait].sets->size(); ++sender) {
    std::vector<const Clock*> candidates;
    for (std::size_t i = first; i < end; ++i) {
      const Clock& clock = (*credits_[i].sets)[sender]->clock;
      if (i <= wait || !clock.covers(credits_[wait].taken.value_or(Epoch{}))) candidates.push_back(&clock);
    }
    clocks.push_back(Clock::least_join(candidates, wait - first + 1));
    if (first > 0) clocks.back().join((*credits_[first - 1].sets)[sender]->clock);
  }
  return clocks;
}

void CreditCounter::close(std::string_view name, LaunchState& state) const {
  const bool needs_guarantees =
      std::ranges::any_of(credits_, [](const Entry& entry) { return entry.taken.has_value(); }) && has_mixed_pipes();
  for (std::size_t i = 0; i < credits_.size(); ++i) {
    if (const std::optional<Epoch>& taken = credits_[i].taken; taken && needs_guarantees)
      state.found_guarantees[{taken->core, credits_[i].issued}] = guaranteed_clocks_of(i);
    if (i < kMaxPending) continue;
    const std::vector<SignalPtr>& sets = *credits_[i].sets;
    const std::optional<Epoch>& room = credits_[i - kMaxPending].taken;
    if (room && std::ranges::any_of(sets, [&](const SignalPtr& set) { return set->clock.covers(*room); })) continue;
    const OpInstance& set = sets.front()->set_at;
    Finding finding = Finding::at(*set.site, FindingKind::FlagOverflow,
                                  fmt::format("{} counts to {}, but nothing keeps this {} from getting further ahead "
                                              "of its waits{}",
                                              name, kMaxPending, set.site->op, set.in_iteration()));
    const OpInstance& oldest = credits_[i - kMaxPending].sets->front()->set_at;
    finding.locations.push_back(oldest.location());
    finding.notes.push_back(
        {oldest.location(), "the oldest that may still be pending was set here" + oldest.in_iteration()});
    finding.notes.push_back(
        {set.location(), "fix: let the waiting core signal back, and wait for that before the set"});
    state.findings.add(std::move(finding));
  }
}

void CountedChannel::set(CoreContext& core, isa::Pipe pipe, const OpInstance& origin) {
  core.announce({.kind = SyncEvent::Kind::Signal, .site = origin.site, .pipe = pipe});
  core.scalar_unit().signal(pipe, channel_.next_set(), origin);
}

void CountedChannel::wait(CoreContext& core, isa::Pipe pipe, const OpInstance& origin) {
  counter_.take(core, pipe, std::make_shared<std::vector<SignalPtr>>(1, channel_.next_wait()), origin);
}

void CountedChannel::close(LaunchState& state) {
  // A wait that was let through may have no set to compare with.
  if (was_passed_over()) return report_leak(channel_, state.findings);
  for (const SignalPtr& signal : channel_.unclaimed())
    counter_.leave(std::make_shared<std::vector<SignalPtr>>(1, signal));
  counter_.close(channel_.name(), state);
  report_leak(channel_, state.findings);
}

}  // namespace ptosim::sim
