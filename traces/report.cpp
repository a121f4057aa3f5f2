#include "traces/report.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace ptosim::traces {

std::string Part::to_string() const {
  return fmt::format("part {} at line {}{}", number, line, name.empty() ? "" : ": " + name);
}

std::string Tolerance::to_string() const {
  std::vector<std::string> bounds;
  if (rtol > 0) bounds.push_back(fmt::format("rtol {}", rtol));
  if (atol > 0) bounds.push_back(fmt::format("atol {}", atol));
  if (ulp > 0) bounds.push_back(fmt::format("ulp {}", ulp));
  return bounds.empty() ? "exact" : fmt::to_string(fmt::join(bounds, ", "));
}

Status Report::status() const {
  if (refused || std::ranges::any_of(findings, sim::is_bad_input, &sim::Finding::kind)) return Status::Error;
  if (count_of(sim::Severity::Error) > 0 || (warnings_fail && count_of(sim::Severity::Warning) > 0))
    return Status::Findings;
  return std::ranges::any_of(comparisons, &Comparison::differs) ? Status::Mismatch : Status::Ok;
}

int64_t Report::count_of(sim::Severity severity) const {
  return std::ranges::count(findings, severity, &sim::Finding::severity);
}

int exit_status(Status status) {
  if (status == Status::Error) return 2;
  return status == Status::Ok ? 0 : 1;
}

}  // namespace ptosim::traces
