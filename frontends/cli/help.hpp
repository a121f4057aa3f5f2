// The examples in the output of --help.
#pragma once

#include <CLI/CLI.hpp>

namespace ptosim::cli {

/// Ends the help of the program, and of each of its commands, with examples.
void add_examples(CLI::App& app);

}  // namespace ptosim::cli
