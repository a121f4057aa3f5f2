#include "frontends/cli/device_options.hpp"

#include <fstream>

#include "frontends/cli/options.hpp"
#include "frontends/cpp/source/pto_isa.hpp"
#include "frontends/driver/io/files.hpp"

namespace ptosim::cli {
namespace {

namespace fs = std::filesystem;

/// The file has the working folder of `ptosim exec` and then its options. Each of these words ends in a NUL.
fs::path options_beside(const fs::path& log) { return log.parent_path() / "options"; }

/// Reads --dump [FILE:]LINE[:VISIT]. A file's name is told from a line by not being a number.
driver::DumpPoint dump_point_in_file(const std::string& text) {
  const std::size_t colon = text.find(':');
  if (colon == std::string::npos || text.find_first_not_of("0123456789") >= colon) return dump_point(text);
  driver::DumpPoint point = dump_point(text.substr(colon + 1));
  point.file = text.substr(0, colon);
  return point;
}

void add_inspection_options(CLI::App& command, DeviceOptions& options) {
  const OptionGroup group(command, "Looking into a launch");
  driver::Request& request = options.request;
  command.add_flag("--verbose", options.is_verbose, "Print each launch's result and time, and not only findings");
  add_path(command, "--trace-dir", options.trace_dir, "Write a timeline for each launch")->type_name("DIR");
  add_path(command, "--report-dir", options.report_dir, "Write a report page for each launch")->type_name("DIR");
  const auto add_dumps = [&](const std::vector<std::string>& points) {
    std::ranges::transform(points, std::back_inserter(request.run.dumps), dump_point_in_file);
  };
  command
      .add_option_function<std::vector<std::string>>(
          "--dump", add_dumps, "Write the tile of the op at that line as .npy, into a folder for each launch")
      ->type_name("[FILE:]LINE[:VISIT]")
      ->allow_extra_args(false);
  add_path(command, "--out", request.output.folder, "Where the folders of --dump go; default: here")->type_name("DIR");
  command.add_flag("--overwrite", request.output.overwrites, "Let --dump replace files");
  command.add_flag("--trap-nan", request.run.traps_nan, "Stop a launch at the op that first makes a NaN");
  add_fill_option(command, request.launch)
      ->description("What each byte of unwritten memory holds; default nan, and zero from aclrtMalloc");
  command.add_flag_callback(
      "--debug", [&] { request.kernel.compiler_flags.emplace_back("--debug"); }, "Build kernels for a debugger");
}

void add_gates(CLI::App& command, DeviceOptions& options) {
  const OptionGroup group(command, "Baselines and cycles");
  driver::RunOptions& run = options.request.run;
  add_path(command, "--baseline", options.baseline, "Accept the findings of this saved JSON result")->type_name("FILE");
  const auto set_slowdown = [&](double percent) {
    run.max_slowdown_percent = percentage("--max-slowdown", percent);
    options.limits_slowdown = true;
  };
  command
      .add_option_function<double>("--max-slowdown", set_slowdown,
                                   "Fail a launch that is this much slower than its kernel's slowest in the baseline")
      ->type_name("PERCENT");
  add_max_cycles_option(command, run);
}

/// Makes each path absolute, since the command may change its working folder before it launches or builds a kernel.
void anchor_paths(DeviceOptions& options, const fs::path& folder) {
  driver::Request& request = options.request;
  if (!request.run.dumps.empty() && !request.output.folder) request.output.folder = "";
  for (std::optional<fs::path>* path : {&options.trace_dir, &options.report_dir, &request.output.folder}) {
    if (*path) *path = folder / **path;
  }
  if (options.baseline) options.baseline = folder / *options.baseline;
  if (std::optional<std::string>& chip = request.launch.chip; chip && driver::is_there(folder / *chip))
    chip = folder / *chip;
  for (std::string& flag : request.kernel.compiler_flags) {
    if (flag.starts_with(cpp::kPtoIsaFlag))
      flag = fmt::format("{}{}", cpp::kPtoIsaFlag, (folder / flag.substr(cpp::kPtoIsaFlag.size())).string());
  }
}

/// Parses a line of options, or a list of them with the last one first, on top of those that `options` has.
template <typename Words>
void parse_into(DeviceOptions& options, Words words) {
  CLI::App parser;
  parser.set_help_flag();
  add_device_options(parser, options);
  try {
    parser.parse(words);
  } catch (const CLI::ParseError& error) {
    throw bad_input({"PTOSIM_OPTIONS"}, "{}; ptosim exec --help lists the options", error.what());
  }
}

}  // namespace

void add_device_options(CLI::App& command, DeviceOptions& options) {
  driver::Request& request = options.request;
  add_build_options(command, request);
  for (const char* name : {"-I", "--std"}) command.remove_option(command.get_option(name));
  command.get_option("--arch")->description("For builds that name no target, and for the device; default a3");
  add_chip_option(command, request.launch);
  add_l2_option(command, request.launch);
  add_check_options(command, request.launch);
  command.get_option("--seed")->description("For the random schedule; default 0");
  add_limits(command, request.launch.limits, {&sim::Limits::blocks});
  {
    const OptionGroup group(command, "Limits");
    add_timeout_option(command, options.timeout_seconds)->description("Stop a launch after this long; default: never");
  }
  add_inspection_options(command, options);
  add_gates(command, options);
  add_output_options(command, options.reports);
  command.get_option("--json")->description("Print the result as JSON, and the command's output on standard error");
}

std::optional<fs::path> DeviceOptions::launch_log() {
  const char* path = std::getenv(kLaunchLogVariable);
  return path != nullptr && *path != '\0' ? std::optional<fs::path>(path) : std::nullopt;
}

void DeviceOptions::save(const std::vector<std::string>& arguments, const fs::path& log) {
  std::ofstream out(options_beside(log), std::ios::binary);
  out << fs::current_path().string() << '\0';
  for (const std::string& argument : arguments) out << argument << '\0';
  if (!out.flush())
    throw std::system_error(errno, std::generic_category(), "cannot write to the temporary folder, which TMPDIR names");
}

DeviceOptions DeviceOptions::from_environment() {
  DeviceOptions options;
  if (const char* line = std::getenv("PTOSIM_OPTIONS")) parse_into(options, std::string(line));
  if (const std::optional<fs::path> log = launch_log()) {
    std::ifstream saved(options_beside(*log), std::ios::binary);
    std::string folder;
    if (!std::getline(saved, folder, '\0')) throw bad_input({*log}, "the ptosim exec that started this has ended");
    std::vector<std::string> words;
    for (std::string word; std::getline(saved, word, '\0');) words.insert(words.begin(), word);
    parse_into(options, words);
    anchor_paths(options, folder);
  }
  if (options.limits_slowdown && !options.baseline) throw bad_input({"--max-slowdown"}, "this needs --baseline");
  return options;
}

}  // namespace ptosim::cli
