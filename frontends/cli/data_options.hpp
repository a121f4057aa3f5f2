// The options that make, compare and show data.
#pragma once

#include "frontends/cli/options.hpp"
#include "frontends/driver/compare_command.hpp"

namespace ptosim::cli {

/// Adds --dump, --trap-nan and --force, none of which can go with --no-data.
void add_inspection_options(CLI::App& run, driver::Request& request);
void add_golden_options(CLI::App& golden, driver::Request& request);
void add_compare_options(CLI::App& compare, driver::CompareRequest& request);

}  // namespace ptosim::cli
