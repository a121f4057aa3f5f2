#pragma once

#include "frontends/driver/launch/arguments.hpp"

namespace ptosim::driver {

/// A launch as the request asks, but for its chip and its synchronisation mode, and without data or a recording.
sim::Launch launch_of(const Kernel& kernel, const Arguments& arguments, const Request& request, isa::Arch arch,
                      int block_dim);

/// Throws a sim::Error that stands at `at`.
void require_within_block_limit(int64_t blocks, const sim::Limits& limits, const sim::Location& at);

}  // namespace ptosim::driver
