// Findings that a team knows of, and has chosen to live with.
#pragma once

#include "frontends/driver/results.hpp"

namespace ptosim::driver {

/// Moves those that a comment or the baseline accepts out of the report's findings, and reads the sources that tell.
/// Throws a located sim::Error for a comment that is not well formed.
void accept_known(traces::Report& report, const SavedResult* baseline);

/// Whether the run may have left out the op of such a finding, which makes the outputs wrong.
constexpr bool may_skip_op(sim::FindingKind kind) {
  return kind == sim::FindingKind::OutOfBounds || kind == sim::FindingKind::Misaligned ||
         kind == sim::FindingKind::WrongCore;
}

}  // namespace ptosim::driver
