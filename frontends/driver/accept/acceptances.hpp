#pragma once

#include "traces/report.hpp"

namespace ptosim::driver {

/// One for each of a report's findings.
using Acceptances = std::vector<std::optional<traces::Acceptance>>;

/// A kernel that cannot be run has not been checked, and cycles have limits of their own.
constexpr bool can_be_accepted(sim::FindingKind kind) {
  return !is_bad_input(kind) && kind != sim::FindingKind::TooSlow;
}

}  // namespace ptosim::driver
