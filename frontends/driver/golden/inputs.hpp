// Chooses inputs for goldens that exercise a kernel, so that its outputs are finite and varied.
#pragma once

#include "frontends/driver/launch/arguments.hpp"

namespace ptosim::driver {

/// Changes the arguments that nobody gave until they suit the ops that they reach, and leaves the buffers rewound.
/// The assumed integers must have been chosen.
void choose_inputs(const Kernel& kernel, const sim::Launch& launch, Arguments& arguments);

}  // namespace ptosim::driver
