#include "frontends/cli/options.hpp"

#include <fmt/format.h>

#include <charconv>

#include "frontends/cpp/source/pto_isa.hpp"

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

int64_t size_in_bytes(const std::string& option, const std::string& text, int64_t least, int64_t most) {
  std::string number = text;
  int64_t bytes = 0;
  try {
    CLI::AsSizeValue(false)(number);
  } catch (const CLI::ValidationError&) {
    number.clear();  // CLI11's message would not name the option, so the check below reports the error.
  }
  if (!CLI::detail::lexical_cast(number, bytes) || bytes < least || bytes > most) {
    throw CLI::ValidationError(option, fmt::format("expected a size from {} to {}, such as 512M; found {}",
                                                   sim::size_text(least), sim::size_text(most), text));
  }
  return bytes;
}

double percentage(const std::string& option, double percent) {
  if (!(percent >= 0)) throw CLI::ValidationError(option, "expected a percentage, zero or more");
  return percent;
}

driver::DumpPoint dump_point(const std::string& text) {
  const std::size_t colon = text.find(':');
  driver::DumpPoint point{static_cast<int>(whole_number("--dump", text.substr(0, colon), 1, INT32_MAX))};
  if (colon != std::string::npos) point.visit = whole_number("--dump", text.substr(colon + 1), 0, INT64_MAX);
  return point;
}

CLI::Option* add_timeout_option(CLI::App& command, std::optional<double>& timeout_seconds) {
  const auto set = [&](double seconds) {
    if (!(seconds > 0)) throw CLI::ValidationError("--timeout", "expected a number of seconds above zero");
    timeout_seconds = seconds;
  };
  return command.add_option_function<double>("--timeout", set, "Stop a kernel after this long; default: never")
      ->type_name("SECONDS");
}

void add_max_cycles_option(CLI::App& command, driver::RunOptions& options) {
  const auto set = [&](const std::string& text) {
    options.max_cycles = whole_number("--max-cycles", text, 0, INT64_MAX);
  };
  command.add_option_function<std::string>("--max-cycles", set, "Fail a kernel that takes more")->type_name("N");
}

void add_limits(CLI::App& command, sim::Limits& limits, std::initializer_list<sim::Limit> which) {
  const OptionGroup group(command, "Limits");
  for (const sim::Limit limit : which) {
    const sim::LimitInfo& info = sim::info_of(limit);
    const std::string option(info.option);
    int64_t& value = limits.*limit;
    const std::string help =
        fmt::format("{}; default {}", info.what, info.is_size ? sim::size_text(value) : fmt::to_string(value));
    if (info.is_size) {
      const auto set = [&value, &info, option](const std::string& text) {
        value = size_in_bytes(option, text, 1, info.ceiling);
      };
      command.add_option_function<std::string>(option, set, help)->type_name("SIZE");
    } else {
      command.add_option(option, value, help)
          ->type_name("N")
          ->check(CLI::Range(int64_t{1}, info.ceiling).description(""));
    }
  }
}

void add_build_options(CLI::App& command, driver::Request& request) {
  add_choice(command, "--arch", {"a3", "a5", "a2", "a2a3"}, "Default: the IR's pto.target_arch, else a3",
             [&](const std::string& name) { request.kernel.arch = isa::parse_arch(name); });
  add_enum(command, "--kind", request.kernel.kind, "The kind of kernel, where the source does not say");
  const auto add_flag = [&](const std::string& flag, const std::string& type, const std::string& help) {
    const auto add = [&request, flag](const std::vector<std::string>& values) {
      for (const std::string& value : values) {
        if (value.empty()) throw CLI::ValidationError(flag, "the value is empty");
        request.kernel.compiler_flags.push_back(flag + value);
      }
    };
    command.add_option_function<std::vector<std::string>>(flag, add, help)->type_name(type)->allow_extra_args(false);
  };
  add_flag("-I", "DIR", "For C++: a folder of headers");
  add_flag("-D", "NAME[=VALUE]", "For C++: a macro");
  command.add_option_function<std::string>(
      "--std", [&](const std::string& standard) { request.kernel.compiler_flags.push_back("-std=" + standard); },
      "For C++: the language standard; default gnu++17");
  const auto set_library = [&](const std::string& folder) {
    if (folder.empty()) throw CLI::ValidationError("--pto-isa", "the value is empty");
    request.kernel.compiler_flags.push_back(fmt::format("{}{}", cpp::kPtoIsaFlag, folder));
  };
  command
      .add_option_function<std::string>("--pto-isa", set_library,
                                        "For C++: run this copy of pto-isa, as machine instructions")
      ->type_name("DIR");
}

CLI::Option* add_fill_option(CLI::App& command, driver::LaunchOptions& options) {
  const auto set_fill = [&options](const std::string& text) {
    constexpr int kMaxByte = 255;
    const int64_t value = text == "nan" ? kMaxByte : text == "zero" ? 0 : whole_number("--fill", text, 0, kMaxByte);
    options.fill = static_cast<std::byte>(value);
  };
  return command
      .add_option_function<std::string>("--fill", set_fill, "What each byte of unwritten memory holds; default nan")
      ->type_name("nan|zero|BYTE");
}

void add_chip_option(CLI::App& command, driver::LaunchOptions& options) {
  command
      .add_option("--chip", options.chip,
                  "910B, 910C, 950, a name that ptosim chips lists, or a description; default by --arch")
      ->type_name("NAME|FILE");
}

void add_l2_option(CLI::App& command, driver::LaunchOptions& options) {
  add_choice(command, "--l2", {"cold", "warm"}, "warm times the launch as one that follows itself; default cold",
             [&](const std::string& state) { options.warm_l2 = state == "warm"; });
}

void add_check_options(CLI::App& command, driver::LaunchOptions& options) {
  command.add_option("--seed", options.seed, "For the buffers that are not given, and the random schedule; default 0")
      ->type_name("N")
      ->check(CLI::Validator(CLI::NonNegativeNumber).description(""));
  add_enum(command, "--schedule", options.schedule,
           "Which legal order of the pipes computes the data; the last two can show what a race does to it");
  add_enum(command, "--sync", options.sync, "auto orders each core's pipes by their data dependencies");
  command.add_flag("--strict", options.strict, "Also report the hazards that are in doubt");
  command.add_flag("--werror", options.warnings_fail, "Exit with status 1 for a warning too");
  add_limits(command, options.limits, {&sim::Limits::instructions});
}

}  // namespace ptosim::cli
