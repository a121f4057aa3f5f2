#include "frontends/driver/accept/accept.hpp"

#include <algorithm>

#include "frontends/driver/accept/baseline.hpp"
#include "frontends/driver/accept/comments.hpp"
#include "frontends/driver/io/files.hpp"

namespace ptosim::driver {
namespace {

void move_accepted(traces::Report& report, const Acceptances& acceptances) {
  std::vector<sim::Finding> findings = std::exchange(report.findings, {});
  for (std::size_t i = 0; i < findings.size(); ++i) {
    if (const std::optional<traces::Acceptance>& acceptance = acceptances[i]) {
      report.accepted.push_back({std::move(findings[i]), *acceptance});
    } else {
      report.findings.push_back(std::move(findings[i]));
    }
  }
}

void move_all_accepted(traces::Report& report, const SavedResult* baseline) {
  read_sources_of_problems(report);
  move_accepted(report, accepted_by_comments(report));
  if (baseline != nullptr) move_accepted(report, accepted_by_baseline(report, *baseline));
}

bool stops_launch(const sim::Finding& finding) {
  return finding.kind == sim::FindingKind::Deadlock || finding.kind == sim::FindingKind::Trap;
}

std::set<sim::Location> accepted_stops(traces::Report report, const SavedResult* baseline) {
  move_all_accepted(report, baseline);
  std::set<sim::Location> places;
  for (const traces::Accepted& each : report.accepted) {
    if (stops_launch(each.finding)) places.insert(each.finding.locations.front());
  }
  return places;
}

/// Returns what identifies a finding across runs. For a deadlock or a trap only the first location counts, since a
/// deadlock's other waits depend on how far the launch came.
std::pair<sim::FindingKind, std::vector<sim::Location>> identity_of(const sim::Finding& finding) {
  return {finding.kind, stops_launch(finding) ? std::vector{finding.locations.front()} : finding.locations};
}

/// Runs the launch past each accepted deadlock or trap, and adds the new findings to the report. Returns whether the
/// launch finally reached its end.
bool look_behind_accepted_stops(traces::Report& report, const SavedResult* baseline, const PassOver& pass_over) {
  bool has_ended = report.completed;
  std::set<sim::Location> places;
  while (std::ranges::any_of(report.findings, stops_launch)) {
    const std::size_t passed_over = places.size();
    places.merge(accepted_stops(report, baseline));
    if (places.size() == passed_over) break;
    sim::Outcome outcome = pass_over(places);
    has_ended = outcome.completed;
    std::set<std::pair<sim::FindingKind, std::vector<sim::Location>>> known;
    std::ranges::transform(report.findings, std::inserter(known, known.end()), identity_of);
    std::erase_if(outcome.findings, [&](const sim::Finding& each) { return known.contains(identity_of(each)); });
    std::ranges::move(outcome.findings, std::back_inserter(report.findings));
  }
  return has_ended;
}

}  // namespace

void accept_known(traces::Report& report, const SavedResult* baseline, const PassOver& pass_over) {
  const bool has_ended = pass_over ? look_behind_accepted_stops(report, baseline, pass_over) : report.completed;
  move_all_accepted(report, baseline);
  if (!has_ended && !report.accepted.empty())
    report.notes.emplace_back("the kernel did not reach its end, so what follows an accepted finding is not checked");
  if (std::ranges::any_of(report.accepted, may_skip_op, &traces::Accepted::finding))
    report.notes.emplace_back(
        "the op of an accepted finding may have been left out, so neither it nor its data is checked");
}

bool may_skip_op(const sim::Finding& finding) {
  using enum sim::FindingKind;
  return finding.severity == sim::Severity::Error &&
         (finding.kind == OutOfBounds || finding.kind == Misaligned || finding.kind == WrongCore);
}

}  // namespace ptosim::driver
