// Accepts the findings that a team knows of and has chosen to live with, by a comment or by a baseline.
#pragma once

#include <functional>
#include <set>

#include "frontends/driver/io/results.hpp"
#include "sim/api/outcome.hpp"

namespace ptosim::driver {

/// A callback that checks the report's launch again, and goes on after a deadlock or a trap at any of these places.
using PassOver = std::function<sim::Outcome(const std::set<sim::Location>& places)>;

/// Moves the findings that a comment or the baseline accepts to the report's accepted list, and reads the source files
/// that it needs for that. With `pass_over`, the report first gains the findings that an accepted deadlock or trap
/// hides. Throws a located sim::Error for a comment that is not well formed.
void accept_known(traces::Report& report, const SavedResult* baseline, const PassOver& pass_over = {});

/// Whether the run may have left out the op of this finding, which makes the outputs wrong.
bool may_skip_op(const sim::Finding& finding);

}  // namespace ptosim::driver
