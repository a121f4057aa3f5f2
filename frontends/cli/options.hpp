// The options of a launch, which a host program takes as well.
#pragma once

#include <CLI/CLI.hpp>

#include "frontends/driver/driver.hpp"

namespace ptosim::cli {

void add_choice(CLI::App& command, const std::string& name, const std::vector<std::string>& choices,
                const std::string& help, const std::function<void(const std::string&)>& choose);

/// A repeatable option whose values have the form NAME=VALUE.
void add_assignments(CLI::App& command, const std::string& name, const std::string& form, const std::string& help,
                     const std::function<void(const std::string&, const std::string&)>& assign);
/// Throws a CLI::ValidationError that names the option.
int64_t whole_number(const std::string& option, const std::string& text, int64_t least, int64_t most);

/// --arch, --kind, -I and -D.
void add_build_options(CLI::App& command, driver::Request& request);
/// --seed, --schedule, --strict, --werror and --max-instructions.
void add_check_options(CLI::App& command, driver::Request& request);
void add_chip_option(CLI::App& command, driver::Request& request);
void add_l2_option(CLI::App& command, driver::Request& request);

}  // namespace ptosim::cli
