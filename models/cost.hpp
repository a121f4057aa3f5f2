#pragma once

#include "models/chip.hpp"

namespace ptosim::models {

/// What an operation costs with the chip to itself.
struct Cost {
  Cycles interval = 0;  // Until its pipe can start the next.
  Cycles startup = 0;   // From then until it has finished. Later operations overlap this; a barrier does not.
};

Cost cost_of(const Chip& chip, const isa::Work& work);

}  // namespace ptosim::models
