// The search for reads of unwritten memory that change what a kernel outputs.
#pragma once

#include "sim/analysis/trial.hpp"

namespace ptosim::sim {

/// The garbage bytes to try: zero, and a byte that makes a large number in every type. The usual garbage is all ones,
/// which is NaN or -1.
inline constexpr std::array kOtherGarbage{std::byte{0x00}, std::byte{0x7B}};

/// Returns the findings of those pending reads of a completed trial whose unwritten bytes reach an output. It runs the
/// launch again with other garbage in those bytes, which needs no knowledge of any op. `buffers` must be as the trial
/// `first` left them.
std::vector<Finding> follow_garbage(Launch launch, const Trial& first, std::vector<Buffer>& buffers);

}  // namespace ptosim::sim
