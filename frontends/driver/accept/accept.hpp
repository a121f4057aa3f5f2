// Findings that a team knows of, and has chosen to live with.
#pragma once

#include <functional>
#include <set>

#include "frontends/driver/io/results.hpp"
#include "sim/api/outcome.hpp"

namespace ptosim::driver {

/// Checks the report's launch again, and goes on after a deadlock or a trap at any of these places.
using PassOver = std::function<sim::Outcome(const std::set<sim::Location>& places)>;

/// Moves those that a comment or the baseline accepts out of the report's findings, and reads the sources that tell.
/// With `pass_over`, the report first gains the findings that lie behind an accepted deadlock or trap.
/// Throws a located sim::Error for a comment that is not well formed.
void accept_known(traces::Report& report, const SavedResult* baseline, const PassOver& pass_over = {});

/// Whether the run may have left out the op of such a finding, which makes the outputs wrong.
bool may_skip_op(const sim::Finding& finding);

}  // namespace ptosim::driver
