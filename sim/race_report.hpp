#pragma once

#include <vector>

#include "sim/finding.hpp"
#include "sim/flags.hpp"
#include "sim/memories.hpp"
#include "sim/race_checker.hpp"
#include "sim/recording.hpp"

namespace ptosim::sim {

/// Words a race: both sides, and the flag pair or barrier that would order them.
Finding describe(const Race& race, const Memories& memories, const Recording& recording, const FlagsInUse& flags);

}  // namespace ptosim::sim
