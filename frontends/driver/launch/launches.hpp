// Fills in a sim::Launch from the options, the chip, the kernel and its arguments.
#pragma once

#include "frontends/driver/launch/arguments.hpp"
#include "models/chip.hpp"

namespace ptosim::driver {

/// Returns a launch that has no programs yet, and that neither computes data nor makes a recording.
sim::Launch launch_on(const models::Chip& chip, const LaunchOptions& options = {});

/// Returns the launch with the programs of a kernel, and with the buffers that hold its signals.
sim::Launch with_kernel(sim::Launch launch, const Kernel& kernel, const Arguments& arguments, int block_dim = 1);

/// Throws a sim::Error, located at `at`, unless the number of blocks is from 1 to the limit.
void require_within_block_limit(int64_t blocks, const sim::Limits& limits, const sim::Location& at);

}  // namespace ptosim::driver
