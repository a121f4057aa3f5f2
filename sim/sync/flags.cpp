#include "sim/sync/flags.hpp"

#include <fmt/ranges.h>

#include "sim/engine/scheduler.hpp"

namespace ptosim::sim {

using isa::Pipe;

std::string Flag::to_string() const {
  return fmt::format("[<PIPE_{}>, <PIPE_{}>, <EVENT_ID{}>]", name_of(from), name_of(to), id);
}

std::string spell_flag(const SourceOp& site, std::string_view op, const Flag& flag) {
  if (!site.is_in_cpp) return fmt::format("pto.{}{}", op, flag.to_string());
  return fmt::format("{}(PIPE_{}, PIPE_{}, EVENT_ID{})", op, name_of(flag.from), name_of(flag.to), flag.id);
}

std::string spell_barrier(const SourceOp& site, std::string_view pipe) {
  return site.is_in_cpp ? fmt::format("pipe_barrier(PIPE_{})", pipe) : fmt::format("pto.barrier <PIPE_{}>", pipe);
}

std::vector<int> FlagsInUse::free_ids(Pipe from, Pipe to) const {
  std::vector<int> ids;
  for (int id = 0; id < kEventIds; ++id) {
    if (!used_.contains({from, to, id})) ids.push_back(id);
  }
  return ids;
}

bool check_pipe(const ScalarUnit& scalar_unit, Pipe pipe, const OpInstance& origin, FindingLog& findings) {
  const isa::CoreKind kind = scalar_unit.info().kind;
  if (pipes_of(kind).contains(pipe)) return true;
  findings.add(Finding::at(*origin.site, FindingKind::WrongCore,
                           fmt::format("{} needs PIPE_{}, but a {} core has only {}", origin.site->op, name_of(pipe),
                                       name_of(kind), fmt::join(pipes_of(kind).names(), ", "))));
  return false;
}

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

Channel* Flags::channel_of(Flag flag, const OpInstance& origin) {
  if (flag.id < 0 || flag.id >= kEventIds) {
    findings_.add(Finding::at(
        origin, isa::out_of_bounds("the event id is {}, of which the hardware keeps the low three bits", flag.id)));
    flag.id &= kEventIds - 1;
  }
  Channel*& known = by_pipes_[index_of(flag.from)][index_of(flag.to)][flag.id];
  if (known != nullptr) return known;
  if (!check_pipe(scalar_unit_, flag.from, origin, findings_) ||
      !check_pipe(scalar_unit_, flag.to, origin, findings_)) {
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
  scalar_unit_.signal(flag.from, channel->next_set(), origin);
}

void Flags::wait(Flag flag, const OpInstance& origin) {
  if (Channel* channel = channel_of(flag, origin)) scalar_unit_.wait(flag.to, channel->next_wait(), origin);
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
