#include "sim/analysis/run.hpp"

#include <algorithm>
#include <utility>

#include "sim/analysis/garbage.hpp"

namespace ptosim::sim {
namespace {

/// Runs the launch again under its own schedule, and replaces the eager schedule's buffers with the result.
void reorder(Launch launch, Trial& eager, std::vector<Buffer>& buffers) {
  launch.records = false;
  launch.observers.clear();
  std::vector<Buffer> eager_buffers = std::exchange(buffers, pristine(buffers));
  TrialOptions options{.checks = false, .schedule = launch.schedule};
  options.same_pipe_races = eager.same_pipe_races;
  options.signal_words = eager.signal_words;
  Outcome other = run_trial(launch, options, buffers).outcome;
  Outcome& outcome = eager.outcome;
  // A value that raced may have become an index or a condition.
  for (Finding& finding : other.findings) {
    const auto same = [&](const Finding& known) {
      return known.kind == finding.kind && known.locations.front() == finding.locations.front();
    };
    if (std::ranges::any_of(outcome.findings, same)) continue;
    finding.notes.push_back(
        {finding.locations.front(),
         fmt::format("the {} schedule leads to this, and the eager one does not", isa::name_of(launch.schedule))});
    // The race is the fault, and the input was good.
    finding.arguments = 0;
    finding.from_data = false;
    if (is_bad_input(finding.kind)) finding.kind = FindingKind::Trap;
    outcome.findings.push_back(std::move(finding));
  }
  outcome.completed = other.completed;
  outcome.printed = std::move(other.printed);
  if (other.completed) outcome.differences = compare_outputs(eager_buffers, buffers, {});
}

}  // namespace

Outcome run(const Launch& launch, std::vector<Buffer>& buffers) {
  Launch eager = launch;
  eager.computes = launch.computes || launch.schedule != Schedule::Eager;
  if (launch.schedule != Schedule::Eager) eager.probes.clear();
  Trial trial = run_trial(eager, {}, buffers);
  eager.probes = launch.probes;
  std::vector<Finding>& findings = trial.outcome.findings;
  if (trial.outcome.completed) {
    std::ranges::move(follow_garbage(launch, trial, buffers), std::back_inserter(findings));
    if (launch.schedule != Schedule::Eager) reorder(eager, trial, buffers);
  }
  std::ranges::stable_sort(findings, {}, &Finding::locations);
  return std::move(trial.outcome);
}

}  // namespace ptosim::sim
