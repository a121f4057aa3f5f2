// Fills in a sim::Launch from the options, the chip, the kernel and its arguments.
#pragma once

#include "frontends/driver/launch/arguments.hpp"
#include "models/chip.hpp"

namespace ptosim::driver {

/// A launch with no programs yet, and with neither data nor a recording.
sim::Launch launch_on(const models::Chip& chip, const LaunchOptions& options = {});

/// That launch, with the programs of a kernel and the buffers that hold its signals.
sim::Launch with_kernel(sim::Launch launch, const Kernel& kernel, const Arguments& arguments, int block_dim = 1);

/// Throws a sim::Error that stands at `at`.
void require_within_block_limit(int64_t blocks, const sim::Limits& limits, const sim::Location& at);

}  // namespace ptosim::driver
