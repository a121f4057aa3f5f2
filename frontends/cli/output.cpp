#include "frontends/cli/output.hpp"

#include <unistd.h>

#include <iostream>
#include <set>
#include <sstream>

#include "frontends/cli/options.hpp"
#include "frontends/driver/case_file.hpp"
#include "frontends/driver/cpp_program.hpp"
#include "frontends/driver/files.hpp"
#include "frontends/driver/results.hpp"
#include "traces/junit.hpp"
#include "traces/sarif.hpp"

namespace ptosim::cli {
namespace {

namespace fs = std::filesystem;

/// With its value left out, the option takes the first kernel's path for its own.
bool is_users_work(const fs::path& path) {
  if (std::error_code error; !fs::is_regular_file(path, error)) return false;
  const std::string extension = driver::extension_of(path);
  return extension == ".pto" || extension == ".mlir" || extension == ".bin" || extension == ".npy" ||
         driver::is_cpp_source(path) || (extension == ".json" && driver::looks_like_case(path));
}

void refuse_to_replace(const fs::path& report, std::span<const std::string> others) {
  const auto is_same = [&](const std::string& other) {
    if (other == driver::kStandardInput) return driver::is_same_file(report, "/dev/stdin");
    return driver::is_same_file(report, other) || report.lexically_normal() == fs::path(other).lexically_normal();
  };
  if (std::error_code error; fs::is_other(report, error)) return;
  if (is_users_work(report) || std::ranges::any_of(others, is_same))
    throw driver::bad_input(
        {report}, "this is a kernel, an input or another output, so it is not overwritten; choose another place");
}

}  // namespace

CLI::Option* add_json_option(CLI::App& command, OutputOptions& options) {
  return command.add_flag("--json", options.json, "Print the result as JSON, and nothing else");
}

void add_output_options(CLI::App& command, OutputOptions& options) {
  const OptionGroup group(command, "Reports");
  add_json_option(command, options);
  add_path(command, "--json-file", options.json_file, "Write the result as JSON to a file")->type_name("FILE");
  add_enum(command, "--color", options.colour, "Default: only on a terminal, and not if NO_COLOR is set");
  add_path(command, "--sarif", options.sarif, "Write the findings as SARIF 2.1.0")->type_name("FILE");
  add_path(command, "--junit", options.junit, "Write JUnit XML, with a test for each kernel")->type_name("FILE");
}

Output::Output(OutputOptions options, std::span<const std::string> other_files)
    : options_(std::move(options)),
      result_colour_(colour_for(STDOUT_FILENO, options_.colour)),
      error_colour_(colour_for(STDERR_FILENO, options_.colour)) {
  std::set<fs::path> files;
  for (const std::optional<fs::path>& report : {options_.json_file, options_.sarif, options_.junit}) {
    if (!report) continue;
    if (report->empty()) throw std::invalid_argument("the name of a report's file is empty");
    refuse_to_replace(*report, other_files);
    if (!files.insert(fs::absolute(*report).lexically_normal()).second)
      throw driver::bad_input({*report}, "two reports are to go to this file");
  }
}

Result Output::render(const traces::Report& report) const {
  std::ostringstream text;
  if (!options_.json)
    write_text(text, report, report.status() == traces::Status::Error ? error_colour_ : result_colour_);
  return {report.status(), std::move(text).str(), needs_json() ? json_of(report) : ""};
}

void Output::take(Result result) {
  statuses_.push_back(result.status);
  if (needs_json()) kernels_.push_back(std::move(result.json));
  (result.status == traces::Status::Error ? std::cerr : std::cout) << result.text << std::flush;
}

void Output::write_files(const std::optional<traces::Shard>& shard) const {
  std::vector<traces::Summary> summaries;
  if (options_.sarif || options_.junit)
    std::ranges::transform(kernels_, std::back_inserter(summaries), driver::summary_of);
  driver::FileSet files;
  if (options_.json_file) files.add(*options_.json_file, [&](std::ostream& out) { write_json(out, kernels_, shard); });
  if (options_.sarif)
    files.add(*options_.sarif,
              [&](std::ostream& out) { write_sarif(out, summaries, PTOSIM_VERSION, fs::current_path()); });
  if (options_.junit) files.add(*options_.junit, [&](std::ostream& out) { write_junit(out, summaries); });
  files.commit();
}

int Output::finish(const std::optional<traces::Shard>& shard) const {
  if (options_.json) {
    write_json(std::cout, kernels_, shard);
  } else if (statuses_.size() > 1 || shard) {
    write_summary(std::cout, statuses_);
  }
  std::cout.flush();
  write_files(shard);
  return statuses_.empty() ? 0 : exit_status(std::ranges::max(statuses_));
}

}  // namespace ptosim::cli
