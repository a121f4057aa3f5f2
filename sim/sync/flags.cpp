#include "sim/sync/flags.hpp"

#include <fmt/ranges.h>
#include <set>

#include "sim/engine/core_context.hpp"
#include "sim/engine/launch_state.hpp"
#include "sim/engine/scalar_unit.hpp"

namespace ptosim::sim {

using isa::Pipe;

void report_leak(const Channel& channel, FindingLog& findings) {
  if (channel.latest_unclaimed() == nullptr) return;
  report_leak(channel.unclaimed(), channel.name(),
              fmt::format("sets: {}, waits: {}; the signal", channel.sets(), channel.waits()), findings);
}

void report_leak(const std::deque<SignalPtr>& signals, std::string_view flag, std::string_view what_remains,
                 FindingLog& findings) {
  std::set<const SourceOp*> named;
  for (auto signal = signals.rbegin(); signal != signals.rend(); ++signal) {
    const OpInstance& set = (*signal)->set_at;
    if (!named.insert(set.site).second) continue;
    Finding finding = Finding::at(
        *set.site, FindingKind::FlagLeak,
        fmt::format("nothing waits for {}, which this {} signals{}", flag, set.site->op, set.in_iteration()));
    finding.notes.push_back(
        {set.location(),
         fmt::format("{} outlives the kernel, and lets a wait in a later one pass early", what_remains)});
    findings.add(std::move(finding));
  }
}

Flags::Flags(CoreContext& core)
    : core_(core), findings_(core.state().findings), in_use_(core.state().outcome.flags_in_use) {}

Channel* Flags::channel_of(Flag flag, const OpInstance& origin) {
  if (flag.id < 0 || flag.id >= kEventIds) {
    findings_.add(Finding::at(
        origin, isa::out_of_bounds("the event id is {}, of which the hardware keeps the low three bits", flag.id)));
    flag.id &= kEventIds - 1;
  }
  Channel*& known = by_pipes_[index_of(flag.from)][index_of(flag.to)][flag.id];
  if (known != nullptr) return known;
  if (!core_.check_pipe(flag.from, origin) || !core_.check_pipe(flag.to, origin)) {
    return nullptr;
  }
  if (flag.from == flag.to) {
    findings_.add(Finding::at(*origin.site, FindingKind::WrongCore,
                              fmt::format("a flag joins two different pipes; to order PIPE_{0} with itself, use {1}",
                                          name_of(flag.from), spell_barrier(*origin.site, name_of(flag.from)))));
    return nullptr;
  }
  in_use_.add(flag);
  const auto wording = [site = origin.site, flag]() -> Channel::Wording {
    return {
        "the flag " + (site->is_in_cpp ? spell_flag(*site, "", flag) : flag.to_string()),
        fmt::format("add {} after the work on PIPE_{} that this wait is for, or before the loop if there is none on "
                    "its first trip",
                    spell_flag(*site, "set_flag", flag), name_of(flag.from))};
  };
  return known = &channels_.try_emplace(flag, wording, flag.from).first->second;
}

void Flags::set(Flag flag, const OpInstance& origin) {
  Channel* channel = channel_of(flag, origin);
  if (channel == nullptr) return;
  if (const Signal* pending = channel->latest_unclaimed()) {
    Finding finding = Finding::at(
        *origin.site, FindingKind::FlagOverflow,
        fmt::format("{} holds one bit, but is set again before its wait{}", channel->name(), origin.in_iteration()));
    finding.locations.push_back(pending->set_at.location());
    finding.notes.push_back({pending->set_at.location(), "it was set here" + pending->set_at.in_iteration()});
    finding.notes.push_back({origin.location(), "fix: give this set and its wait another event id"});
    findings_.add(std::move(finding));
  }
  core_.scalar_unit().signal(flag.from, channel->next_set(), origin);
}

void Flags::wait(Flag flag, const OpInstance& origin) {
  if (Channel* channel = channel_of(flag, origin)) core_.scalar_unit().wait(flag.to, channel->next_wait(), origin);
}

void Flags::borrow(Flag flag, bool strict, const OpInstance& origin) {
  in_use_.add(flag);
  const auto channel = strict ? channels_.find(flag) : channels_.end();
  const Signal* pending = channel != channels_.end() ? channel->second.latest_unclaimed() : nullptr;
  if (pending == nullptr) return;
  Finding finding =
      Finding::at(*origin.site, FindingKind::FlagOverflow,
                  fmt::format("{} uses {} inside, while the kernel has it set{}; what that does is not known",
                              origin.site->op, channel->second.name(), origin.in_iteration()));
  finding.locations.push_back(pending->set_at.location());
  finding.notes.push_back({pending->set_at.location(), "fix: give this set and its wait another event id"});
  findings_.add(std::move(finding));
}

void Flags::report_leaks() const {
  for (const auto& entry : channels_) report_leak(entry.second, findings_);
}

}  // namespace ptosim::sim
