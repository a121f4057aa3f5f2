#include "sim/sync/counter.hpp"

#include <algorithm>

#include "sim/core/core.hpp"
#include "sim/engine/scheduler.hpp"

namespace ptosim::sim {

void Counter::take(Core& core, isa::Pipe pipe, Credit credit, const Origin& origin) {
  Issuer& issuer = core.issuer_;
  const int64_t issued = issuer.next_issue();
  const auto assured = core.state_.assurances.find({issuer.info().index, issued});
  const bool is_assured = assured != core.state_.assurances.end() && assured->second.size() == credit->size();
  for (std::size_t i = 0; i < credit->size(); ++i)
    issuer.wait(pipe, (*credit)[i], origin, i > 0, is_assured ? &assured->second[i] : nullptr);
  if (pipe != isa::Pipe::S)
    core.reach({.kind = Milestone::Kind::Receive, .site = origin.site, .pipe = pipe, .signal = credit->front()});
  credits_.push_back({std::move(credit), issuer.mark(pipe), issued});
}

bool Counter::has_mixed_pipes() const {
  const auto same_senders = [&](const Entry& entry) {
    return std::ranges::equal(
        *entry.sets, *credits_.front().sets, {}, [](const SignalPtr& set) { return set->set_on->issuer; },
        [](const SignalPtr& set) { return set->set_on->issuer; });
  };
  const auto same_pipes = [&](const Entry& entry) {
    return std::ranges::equal(*entry.sets, *credits_.front().sets, {}, &Signal::set_on, &Signal::set_on);
  };
  return !std::ranges::all_of(credits_, same_pipes) && std::ranges::all_of(credits_, same_senders);
}

std::vector<Clock> Counter::assurance_of(std::size_t wait) const {
  // Sets that lie further apart overflow the counter.
  const std::size_t first = wait - std::min(wait, kMaxPending);
  const std::size_t end = std::min(credits_.size(), wait + kMaxPending + 1);
  std::vector<Clock> clocks;
  for (std::size_t sender = 0; sender < credits_[wait].sets->size(); ++sender) {
    std::vector<const Clock*> candidates;
    for (std::size_t i = first; i < end; ++i) {
      const Clock& clock = (*credits_[i].sets)[sender]->clock;
      if (i <= wait || !clock.covers(credits_[wait].taken.value_or(Mark{}))) candidates.push_back(&clock);
    }
    clocks.push_back(Clock::least_join(candidates, wait - first + 1));
    if (first > 0) clocks.back().join((*credits_[first - 1].sets)[sender]->clock);
  }
  return clocks;
}

void Counter::close(std::string_view name, LaunchState& state) const {
  const bool needs_assurances =
      std::ranges::any_of(credits_, [](const Entry& entry) { return entry.taken.has_value(); }) && has_mixed_pipes();
  for (std::size_t i = 0; i < credits_.size(); ++i) {
    if (const std::optional<Mark>& taken = credits_[i].taken; taken && needs_assurances)
      state.found_assurances[{taken->core, credits_[i].issued}] = assurance_of(i);
    if (i < kMaxPending) continue;
    const std::vector<SignalPtr>& sets = *credits_[i].sets;
    const std::optional<Mark>& room = credits_[i - kMaxPending].taken;
    if (room && std::ranges::any_of(sets, [&](const SignalPtr& set) { return set->clock.covers(*room); })) continue;
    const Origin& set = sets.front()->set_at;
    Finding finding = Finding::at(*set.site, FindingKind::FlagOverflow,
                                  fmt::format("{} counts to {}, but nothing keeps this {} from getting further ahead "
                                              "of its waits{}",
                                              name, kMaxPending, set.site->op, set.in_iteration()));
    const Origin& oldest = credits_[i - kMaxPending].sets->front()->set_at;
    finding.locations.push_back(oldest.location());
    finding.notes.push_back(
        {oldest.location(), "the oldest that may still be pending was set here" + oldest.in_iteration()});
    finding.notes.push_back(
        {set.location(), "fix: let the waiting core signal back, and wait for that before the set"});
    state.findings.add(std::move(finding));
  }
}

void CountedChannel::set(Core& core, isa::Pipe pipe, const Origin& origin) {
  core.reach({.kind = Milestone::Kind::Signal, .site = origin.site, .pipe = pipe});
  core.issuer_.signal(pipe, channel_.next_set(), origin);
}

void CountedChannel::wait(Core& core, isa::Pipe pipe, const Origin& origin) {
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
