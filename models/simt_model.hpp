// The time of a launch of SIMT threads.
#pragma once

#include "isa/simt/work.hpp"
#include "models/chip.hpp"

namespace ptosim::models {

/// Returns the cycles for which a launch holds pipe V.
double cycles_of_threads(const Chip& chip, const isa::simt::Work& work);

}  // namespace ptosim::models
