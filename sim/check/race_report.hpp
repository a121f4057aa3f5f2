// The wording of a race as a finding.
#pragma once

#include <vector>

#include "sim/api/finding.hpp"
#include "sim/api/flag.hpp"
#include "sim/api/recording.hpp"
#include "sim/check/race_checker.hpp"
#include "sim/memory/memories.hpp"

namespace ptosim::sim {

/// Returns the finding for a race. It describes both accesses, and the flag pair or barrier that would order them.
Finding describe(const Race& race, const Memories& memories, const Recording& recording, const FlagsInUse& flags);

}  // namespace ptosim::sim
