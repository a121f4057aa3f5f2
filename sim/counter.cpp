#include "sim/counter.hpp"

#include <algorithm>

#include "sim/core.hpp"
#include "sim/scheduler.hpp"

namespace ptosim::sim {

void CounterLimit::pass(Credit credit, std::optional<Mark> taken, std::string_view name, FindingLog& findings) {
  latest_waits_.push_back(taken);
  if (latest_waits_.size() <= kMaxPending) return;
  unchecked_.emplace_back(std::move(credit), latest_waits_.front());
  latest_waits_.pop_front();
  settle(name, findings);
}

void CounterLimit::settle(std::string_view name, FindingLog& findings) {
  for (; !unchecked_.empty() && std::ranges::all_of(*unchecked_.front().first, &Signal::fired);
       unchecked_.pop_front()) {
    const std::vector<SignalPtr>& sets = *unchecked_.front().first;
    const std::optional<Mark>& room = unchecked_.front().second;
    if (room && std::ranges::any_of(sets, [&](const SignalPtr& set) { return set->clock.covers(*room); })) continue;
    const Origin& set = sets.front()->set_at;
    Finding finding = Finding::at(*set.site, FindingKind::FlagOverflow,
                                  fmt::format("{} counts to {}, but nothing keeps this {} from getting further ahead "
                                              "of its waits{}",
                                              name, kMaxPending, set.site->op, set.in_iteration()));
    finding.notes.push_back(
        {set.location(), "fix: let the waiting core signal back, and wait for that before the set"});
    findings.add(std::move(finding));
  }
}

void CountedChannel::set(Core& core, isa::Pipe pipe, const Origin& origin) {
  core.reach({.kind = Milestone::Kind::Signal, .site = origin.site, .pipe = pipe});
  core.issuer_.signal(pipe, channel_.next_set(), origin);
}

void CountedChannel::wait(Core& core, isa::Pipe pipe, const Origin& origin) {
  const SignalPtr signal = channel_.next_wait();
  core.issuer_.wait(pipe, signal, origin);
  if (pipe != isa::Pipe::S)
    core.reach({.kind = Milestone::Kind::Receive, .site = origin.site, .pipe = pipe, .signal = signal});
  limit_.pass(std::make_shared<std::vector<SignalPtr>>(1, signal), core.issuer_.mark(pipe), channel_.name(),
              core.state_.findings);
}

void CountedChannel::close(FindingLog& findings) {
  for (const SignalPtr& signal : channel_.unclaimed())
    limit_.pass(std::make_shared<std::vector<SignalPtr>>(1, signal), std::nullopt, channel_.name(), findings);
  limit_.settle(channel_.name(), findings);
  report_leak(channel_, findings);
}

}  // namespace ptosim::sim
