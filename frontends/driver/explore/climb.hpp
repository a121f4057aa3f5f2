// Chooses the assumed integers of the main launch by hill climbing.
#pragma once

#include "frontends/driver/explore/dry_run.hpp"

namespace ptosim::driver {

/// Improves one assumed integer at a time, towards values that stay in bounds, reach the most ops and run each loop a
/// few times. Returns the best dry run.
const DryRun& climb(const Kernel& kernel, DryRunner& runner);

/// Runs climb(), and gives the arguments the values that it ends with.
void choose_assumed_integers(const Kernel& kernel, const sim::Launch& launch, Arguments& arguments);

}  // namespace ptosim::driver
