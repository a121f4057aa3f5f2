// Accepts the findings that a baseline, which is a saved result, already has.
#pragma once

#include "frontends/driver/accept/acceptances.hpp"
#include "frontends/driver/io/results.hpp"

namespace ptosim::driver {

/// Returns which of the report's findings the baseline accepts. Each saved finding accepts at most one. It adds notes
/// to the report about findings that are gone or have multiplied.
Acceptances accepted_by_baseline(traces::Report& report, const SavedResult& baseline);

}  // namespace ptosim::driver
