// The options of a launch, which a host program takes as well.
#pragma once

#include <CLI/CLI.hpp>

#include "frontends/driver/driver.hpp"

namespace ptosim::cli {

void add_choice(CLI::App& command, const std::string& name, const std::vector<std::string>& choices,
                const std::string& help, const std::function<void(const std::string&)>& choose);

/// --arch, --kind, -I and -D.
void add_build_options(CLI::App& command, driver::Request& request);
/// --seed, --schedule, --strict, --werror and --max-instructions.
void add_check_options(CLI::App& command, driver::Request& request);

}  // namespace ptosim::cli
