#include "traces/report.hpp"

#include <algorithm>

namespace ptosim::traces {

Status Report::status() const {
  const auto is_bad_input = [](const sim::Finding& finding) {
    return finding.kind == sim::FindingKind::InvalidIr || finding.kind == sim::FindingKind::InvalidInput;
  };
  if (refused || std::ranges::any_of(findings, is_bad_input)) return Status::Error;
  if (count_of(sim::Severity::Error) > 0 || (warnings_fail && count_of(sim::Severity::Warning) > 0))
    return Status::Findings;
  const auto differs = [](const Comparison& comparison) { return comparison.mismatches > 0; };
  return std::ranges::any_of(comparisons, differs) ? Status::Mismatch : Status::Ok;
}

int64_t Report::count_of(sim::Severity severity) const {
  return std::ranges::count(findings, severity, &sim::Finding::severity);
}

int exit_status(Status status) {
  if (status == Status::Error) return 2;
  return status == Status::Ok ? 0 : 1;
}

}  // namespace ptosim::traces
