#include "sim/check/return_checker.hpp"

#include <algorithm>

#include "sim/sync/flags.hpp"

namespace ptosim::sim {
namespace {

Finding describe(const Event& event, const Site& entry) {
  const bool on_engine = event.mark.track == Track::Engine;
  const Site& site = *event.origin.site;
  Finding finding = Finding::at(site, FindingKind::UnfinishedWork,
                                fmt::format("{}{} may still be running when {} returns{}", site.op,
                                            on_engine ? "" : fmt::format(" on PIPE_{}", name_of(event.pipe)), entry.op,
                                            event.origin.in_iteration()));
  finding.severity = Severity::Warning;
  finding.notes.push_back(
      {entry.location,
       fmt::format("{} is not __global__, so a runtime calls it, and takes its return for completion", entry.op)});
  finding.notes.push_back(
      {site.location, on_engine ? "fix: wait for this copy's event before the return"
                                : fmt::format("fix: add {} before the return", spell_barrier(site, "ALL"))});
  return finding;
}

}  // namespace

void ReturnChecker::on_event(const EventPtr& event, const Clock& before) {
  if (!event->touches.empty()) last_[event->mark.core][isa::index_of(event->mark.track)] = {event, before};
}

void ReturnChecker::on_milestone(const Milestone& milestone) {
  if (milestone.kind != Milestone::Kind::Exit) return;
  const auto ended = last_.extract(milestone.core->index);
  if (!ended || !milestone.signal) return;
  for (const Last& last : ended.mapped()) {
    if (!last.event || milestone.signal->clock.covers(last.event->mark)) continue;
    // A load that a store waits for is no fault of its own.
    const auto follows_it = [&](const Last& other) { return other.event && other.before.covers(last.event->mark); };
    if (std::ranges::none_of(ended.mapped(), follows_it)) findings_.add(describe(*last.event, *milestone.site));
  }
}

}  // namespace ptosim::sim
