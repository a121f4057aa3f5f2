#include "frontends/cli/options.hpp"

#include <fmt/format.h>

#include <charconv>

namespace ptosim::cli {

void add_choice(CLI::App& command, const std::string& name, const std::vector<std::string>& choices,
                const std::string& help, const std::function<void(const std::string&)>& choose) {
  command.add_option_function<std::string>(name, choose, help)->check(CLI::IsMember(choices));
}

void add_assignments(CLI::App& command, const std::string& name, const std::string& form, const std::string& help,
                     const std::function<void(const std::string&, const std::string&)>& assign) {
  const auto add = [name, form, assign](const std::vector<std::string>& assignments) {
    for (const std::string& text : assignments) {
      const std::size_t equals = text.find('=');
      if (equals == std::string::npos)
        throw CLI::ValidationError(name, fmt::format("expected {}, found {}", form, text));
      assign(text.substr(0, equals), text.substr(equals + 1));
    }
  };
  command.add_option_function<std::vector<std::string>>(name, add, help)->type_name(form)->allow_extra_args(false);
}

int64_t whole_number(const std::string& option, const std::string& text, int64_t least, int64_t most) {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || value < least || value > most)
    throw CLI::ValidationError(option,
                               fmt::format("expected a whole number from {} to {}, found {}", least, most, text));
  return value;
}

void add_build_options(CLI::App& command, driver::Request& request) {
  add_choice(command, "--arch", {"a3", "a5", "a2", "a2a3"}, "Default: the IR's pto.target_arch, else a3",
             [&](const std::string& name) { request.arch = isa::parse_arch(name); });
  add_choice(command, "--kind", {"vector", "cube", "mixed"}, "The kind of kernel, where the source does not say",
             [&](const std::string& name) { request.kind = isa::from_name<driver::KernelKind>(name); });
  const auto add_flag = [&](const std::string& flag, const std::string& type, const std::string& help) {
    const auto add = [&request, flag](const std::vector<std::string>& values) {
      for (const std::string& value : values) {
        if (value.empty()) throw CLI::ValidationError(flag, "the value is empty");
        request.compiler_flags.push_back(flag + value);
      }
    };
    command.add_option_function<std::vector<std::string>>(flag, add, help)->type_name(type)->allow_extra_args(false);
  };
  add_flag("-I", "DIR", "For C++: a folder of headers");
  add_flag("-D", "NAME[=VALUE]", "For C++: a macro");
  command.add_option_function<std::string>(
      "--std", [&](const std::string& standard) { request.compiler_flags.push_back("-std=" + standard); },
      "For C++: the language standard; default gnu++17");
}

void add_chip_option(CLI::App& command, driver::Request& request) {
  command
      .add_option("--chip", request.chip,
                  "910B, 910C, 950, a name that ptosim chips lists, or a description; default by --arch")
      ->type_name("NAME|FILE");
}

void add_l2_option(CLI::App& command, driver::Request& request) {
  add_choice(command, "--l2", {"cold", "warm"}, "warm times the launch as one that follows itself; default cold",
             [&](const std::string& state) { request.warm_l2 = state == "warm"; });
}

void add_check_options(CLI::App& command, driver::Request& request) {
  command.add_option("--seed", request.seed, "For the buffers that are not given, and the random schedule; default 0")
      ->check(CLI::NonNegativeNumber);
  add_choice(command, "--schedule", {"eager", "lazy", "random"},
             "Which legal order of the pipes computes the data; the last two can show what a race does to it",
             [&](const std::string& name) {
               request.schedule = isa::from_name<sim::Schedule>(name).value_or(request.schedule);
             });
  command.add_flag("--strict", request.strict, "Also report the hazards that are in doubt");
  command.add_flag("--werror", request.warnings_fail, "Exit with status 1 for a warning too");
  command.add_option("--max-instructions", request.max_instructions, "Stop a launch that runs more than this")
      ->capture_default_str()
      ->check(CLI::Range(int64_t{1}, int64_t{std::numeric_limits<uint32_t>::max()}));
}

}  // namespace ptosim::cli
