#include "frontends/driver/accept/accept.hpp"

#include <algorithm>

#include "frontends/driver/accept/baseline.hpp"
#include "frontends/driver/accept/comments.hpp"
#include "frontends/driver/files.hpp"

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

}  // namespace

void accept_known(traces::Report& report, const SavedResult* baseline) {
  read_sources_of_problems(report);
  move_accepted(report, accepted_by_comments(report));
  if (baseline != nullptr) move_accepted(report, accepted_by_baseline(report, *baseline));
  if (!report.completed && !report.accepted.empty())
    report.notes.emplace_back("the kernel did not reach its end, so what follows an accepted finding is not checked");
  if (std::ranges::any_of(report.accepted, [](const traces::Accepted& each) { return may_skip_op(each.finding.kind); }))
    report.notes.emplace_back(
        "the op of an accepted finding may have been left out, so neither it nor its data is checked");
}

}  // namespace ptosim::driver
