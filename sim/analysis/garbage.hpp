#pragma once

#include "sim/analysis/trial.hpp"

namespace ptosim::sim {

/// Beside all ones, which is NaN or -1: zero, and a number that is large in every type.
inline constexpr std::array kOtherGarbage{std::byte{0x00}, std::byte{0x7B}};

/// Of a completed pass's suspicions, those whose unwritten bytes reach an output. It finds them by running again with
/// other garbage in those bytes, which needs no knowledge of any op. `buffers` are as that pass left them.
std::vector<Finding> follow_garbage(Launch launch, const Trial& first, std::vector<Buffer>& buffers);

}  // namespace ptosim::sim
