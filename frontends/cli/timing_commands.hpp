// ptosim diff and ptosim chips. Each returns the exit status, or throws a sim::Error.
#pragma once

#include "frontends/driver/driver.hpp"

namespace ptosim::cli {

/// Each side is a kernel, which runs as the request says, or a saved result.
int run_diff(const std::string& before, const std::string& after, const driver::Request& request, bool as_json);
/// Prints one chip's description, or else lists them all.
int run_chips(const std::optional<std::string>& chip, bool as_json);

}  // namespace ptosim::cli
