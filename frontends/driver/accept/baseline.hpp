#pragma once

#include "frontends/driver/accept/acceptances.hpp"
#include "frontends/driver/io/results.hpp"

namespace ptosim::driver {

/// Each finding of the baseline accepts at most one. Notes in the report tell of those that are gone or have
/// multiplied.
Acceptances accepted_by_baseline(traces::Report& report, const SavedResult& baseline);

}  // namespace ptosim::driver
