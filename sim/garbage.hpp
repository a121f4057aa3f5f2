#pragma once

#include "sim/pass.hpp"

namespace ptosim::sim {

/// Of a completed pass's suspicions, those whose unwritten bytes reach an output. It finds them by running again with
/// other garbage in those bytes, which needs no knowledge of any op. `buffers` are as that pass left them.
std::vector<Finding> follow_garbage(Launch launch, const Pass& first, std::vector<Buffer>& buffers);

}  // namespace ptosim::sim
