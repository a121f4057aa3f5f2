// The options that say which launch is meant, and how to time it.
#pragma once

#include <CLI/CLI.hpp>

#include "frontends/driver/io/request.hpp"

namespace ptosim::cli {

/// How it is built, its entry, its blocks and its arguments.
void add_kernel_options(CLI::App& command, driver::Request& request);
/// How it is ordered and checked.
void add_launch_options(CLI::App& command, driver::Request& request);
/// The state of L2.
void add_memory_options(CLI::App& command, driver::Request& request);
/// All of those that bear on cycles, for a command that computes no data and passes no judgement on findings.
void add_options_for_cycles(CLI::App& command, driver::Request& request);
CLI::Option* add_baseline_option(CLI::App& command, std::optional<std::string>& file, const std::string& help);
/// Traces, the page, and the limits on cycles.
void add_timing_options(CLI::App& command, driver::Request& request, std::optional<std::string>& baseline_file);

}  // namespace ptosim::cli
