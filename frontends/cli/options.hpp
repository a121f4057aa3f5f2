// The options of a launch, which a host program takes as well.
#pragma once

#include <CLI/CLI.hpp>

#include "frontends/driver/io/request.hpp"

namespace ptosim::cli {

/// The options that are added while it lives stand under one heading of the help.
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

/// `target` is an Enum, or an optional one.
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

/// A repeatable option whose values have the form NAME=VALUE.
void add_assignments(CLI::App& command, const std::string& name, const std::string& form, const std::string& help,
                     const std::function<void(const std::string&, const std::string&)>& assign);
/// These two throw a CLI::ValidationError that names the option. A size may end in K, M, G or T, or KiB and so on.
int64_t whole_number(const std::string& option, const std::string& text, int64_t least, int64_t most);
int64_t size_in_bytes(const std::string& option, const std::string& text, int64_t least, int64_t most);

/// --arch, --kind, -I and -D.
void add_build_options(CLI::App& command, driver::Request& request);
void add_limits(CLI::App& command, sim::Limits& limits, std::initializer_list<sim::Limit> which);
/// --seed, --schedule, --strict, --werror and --max-instructions.
void add_check_options(CLI::App& command, driver::LaunchOptions& options);
void add_chip_option(CLI::App& command, driver::LaunchOptions& options);
void add_l2_option(CLI::App& command, driver::LaunchOptions& options);

}  // namespace ptosim::cli
