// ptosim diff and ptosim chips. Each returns the exit status, or throws a sim::Error.
#pragma once

#include "frontends/cli/batch.hpp"

namespace ptosim::cli {

/// Each side is a kernel, which runs as the request says, or a saved result.
/// `kernel_option` is one that was given, and that would mean nothing for two saved results.
int run_diff(const std::array<std::string, 2>& sides, const driver::Request& request,
             const std::optional<std::string>& kernel_option, const BatchOptions& options);
/// Prints one chip's description, or else lists them all.
int run_chips(const std::optional<std::string>& chip, bool as_json);

}  // namespace ptosim::cli
