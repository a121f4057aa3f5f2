// The entry to the executor: a launch goes in, and its outcome comes out.
#pragma once

#include <vector>

#include "sim/api/buffer.hpp"
#include "sim/api/launch.hpp"
#include "sim/api/outcome.hpp"

namespace ptosim::sim {

/// Runs every block. An isa::Pointer's buffer is a position in `buffers`, which holds those of one rank after another.
/// The findings come from the eager schedule, and the buffers' contents from the schedule that the launch asks for.
Outcome run(const Launch& launch, std::vector<Buffer>& buffers);

}  // namespace ptosim::sim
