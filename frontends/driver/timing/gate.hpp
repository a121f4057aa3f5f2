// Fails a run that takes more cycles than --max-cycles or its baseline allows.
#pragma once

#include "frontends/driver/io/request.hpp"
#include "traces/report.hpp"

namespace ptosim::driver {

/// Adds a finding for each limit on cycles that the run is over. Throws a sim::Error for a baseline of another chip.
void enforce_cycle_limits(const RunOptions& options, const SavedResult* baseline, traces::Report& report);

}  // namespace ptosim::driver
