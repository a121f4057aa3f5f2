// What accepting a finding by a comment and accepting it by a baseline have in common.
#pragma once

#include "traces/report.hpp"

namespace ptosim::driver {

/// For each of a report's findings, why it is accepted, or nothing if it is not.
using Acceptances = std::vector<std::optional<traces::Acceptance>>;

/// Whether findings of this kind may be accepted. Bad input may not, since a kernel that cannot run has not been
/// checked. Nor may a slowdown, since cycles have limits of their own.
constexpr bool can_be_accepted(sim::FindingKind kind) {
  return !is_bad_input(kind) && kind != sim::FindingKind::TooSlow;
}

}  // namespace ptosim::driver
