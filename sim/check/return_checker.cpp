#include "sim/check/return_checker.hpp"

#include <algorithm>

#include "sim/api/flag.hpp"

namespace ptosim::sim {
namespace {

Finding describe(const Event& event, const SourceOp& entry) {
  const bool on_engine = event.epoch.track == Track::Engine;
  const SourceOp& site = *event.origin.site;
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
  if (!event->touches.empty() && event->facet != Facet::Effect)
    last_[event->epoch.core][isa::index_of(event->epoch.track)] = {event, before};
}

void ReturnChecker::on_sync_event(const SyncEvent& sync_event) {
  if (sync_event.kind != SyncEvent::Kind::Exit) return;
  const auto ended = last_.extract(sync_event.core->index);
  if (!ended || !sync_event.signal) return;
  for (const Last& last : ended.mapped()) {
    if (!last.event || sync_event.signal->clock.covers(last.event->epoch)) continue;
    // Report only the end of a chain: a load that an unfinished store waits for is not a separate fault.
    const auto follows_it = [&](const Last& other) { return other.event && other.before.covers(last.event->epoch); };
    if (std::ranges::none_of(ended.mapped(), follows_it)) findings_.add(describe(*last.event, *sync_event.site));
  }
}

}  // namespace ptosim::sim
