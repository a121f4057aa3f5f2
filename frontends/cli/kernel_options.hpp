// The options that say which launch is meant, and how to time it.
#pragma once

#include <CLI/CLI.hpp>

#include "frontends/driver/io/request.hpp"

namespace ptosim::cli {

/// Adds the options for how the kernel is built, and for its entry, its blocks and its arguments.
void add_kernel_options(CLI::App& command, driver::Request& request);
/// Adds the options for the state of the L2 cache.
void add_memory_options(CLI::App& command, driver::Request& request);
/// Adds every option that affects the cycles. It is for commands that compute no data and do not judge findings.
void add_options_for_cycles(CLI::App& command, driver::Request& request);
CLI::Option* add_baseline_option(CLI::App& command, std::optional<std::string>& file, const std::string& help);
/// Adds the options for traces, the report page and the limits on cycles.
void add_timing_options(CLI::App& command, driver::Request& request, std::optional<std::string>& baseline_file);

}  // namespace ptosim::cli
