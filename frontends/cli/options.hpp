// Helpers for CLI11, and the options of a launch that the command line shares with host programs.
#pragma once

#include <CLI/CLI.hpp>

#include "frontends/driver/io/request.hpp"

namespace ptosim::cli {

/// A heading in the help. The options that are added while this object lives are listed under it.
class OptionGroup {
 public:
  OptionGroup(CLI::App& command, const std::string& heading)
      : command_(command), outer_(command.option_defaults()->get_group()) {
    command.option_defaults()->group(heading);
  }
  // NOLINTNEXTLINE(bugprone-exception-escape): only a bad heading throws, and this one has been in use.
  ~OptionGroup() { command_.option_defaults()->group(outer_); }
  OptionGroup(const OptionGroup&) = delete;
  OptionGroup& operator=(const OptionGroup&) = delete;

 private:
  CLI::App& command_;
  std::string outer_;
};

void add_choice(CLI::App& command, const std::string& name, const std::vector<std::string>& choices,
                const std::string& help, const std::function<void(const std::string&)>& choose);

/// Adds an option whose values are the names of an enum. `target` is that enum, or an optional of it.
template <typename Target, typename Enum = decltype(*std::optional(std::declval<Target>()))>
void add_enum(CLI::App& command, const std::string& name, Target& target, const std::string& help) {
  using Plain = std::remove_cvref_t<Enum>;
  add_choice(command, name, {isa::kNames<Plain>.begin(), isa::kNames<Plain>.end()}, help,
             [&target](const std::string& chosen) { target = isa::from_name<Plain>(chosen).value_or(Plain{}); });
}

template <typename Target>
CLI::Option* add_path(CLI::App& command, const std::string& name, Target& target, const std::string& help) {
  return command.add_option_function<std::string>(
      name, [&target](const std::string& path) { target = path; }, help);
}

/// Adds a repeatable option whose values have the form NAME=VALUE.
void add_assignments(CLI::App& command, const std::string& name, const std::string& form, const std::string& help,
                     const std::function<void(const std::string&, const std::string&)>& assign);
/// These functions parse an option's value, or throw a CLI::ValidationError that names the option. A size may end
/// in K, M, G or T, or in KiB and so on.
int64_t whole_number(const std::string& option, const std::string& text, int64_t least, int64_t most);
int64_t size_in_bytes(const std::string& option, const std::string& text, int64_t least, int64_t most);
double percentage(const std::string& option, double percent);
driver::DumpPoint dump_point(const std::string& text);

CLI::Option* add_timeout_option(CLI::App& command, std::optional<double>& timeout_seconds);
void add_max_cycles_option(CLI::App& command, driver::RunOptions& options);
/// Adds --arch, --kind, -I, -D and --std.
void add_build_options(CLI::App& command, driver::Request& request);
void add_limits(CLI::App& command, sim::Limits& limits, std::initializer_list<sim::Limit> which);
/// Adds --seed, --schedule, --strict, --werror and --max-instructions.
void add_check_options(CLI::App& command, driver::LaunchOptions& options);
CLI::Option* add_fill_option(CLI::App& command, driver::LaunchOptions& options);
void add_chip_option(CLI::App& command, driver::LaunchOptions& options);
void add_l2_option(CLI::App& command, driver::LaunchOptions& options);

}  // namespace ptosim::cli
