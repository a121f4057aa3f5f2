// ptosim exec, which runs a command as if the vendor's toolkit and a device were there.
#pragma once

#include <string>
#include <vector>

namespace ptosim::cli {

/// Runs the command, writes the reports on its launches, and returns its exit status. `options` are the words that
/// stood before the command.
int run_exec(const std::vector<std::string>& options, const std::vector<std::string>& command);

}  // namespace ptosim::cli
