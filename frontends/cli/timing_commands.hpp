// ptosim diff and ptosim chips. Each returns the exit status, or throws a sim::Error.
#pragma once

#include "frontends/cli/batch.hpp"

namespace ptosim::cli {

/// Compares the timing of two sides. Each is a saved result, or a kernel that runs as the request says. `kernel_option`
/// names a given option on how to run a kernel, which is an error if both sides are saved results.
int run_diff(const std::array<std::string, 2>& sides, const driver::Request& request,
             const std::optional<std::string>& kernel_option, const BatchOptions& options);
/// Prints one chip's description, or else lists them all.
int run_chips(const std::optional<std::string>& chip, bool as_json);

}  // namespace ptosim::cli
