// Prints a command's results, and writes its JSON, SARIF and JUnit reports.
#pragma once

#include <CLI/CLI.hpp>
#include <filesystem>

#include "frontends/cli/streams.hpp"
#include "frontends/cli/worker.hpp"
#include "frontends/driver/io/file_guard.hpp"

namespace ptosim::cli {

/// The forms in which the user wants the results.
struct ReportOptions {
  bool json = false;
  ColourChoice colour = ColourChoice::Auto;
  std::optional<std::filesystem::path> json_file;
  std::optional<std::filesystem::path> sarif;
  std::optional<std::filesystem::path> junit;
  bool is_shard = false;
};

CLI::Option* add_json_option(CLI::App& command, ReportOptions& options);
/// Adds --json, --json-file, --color, --sarif and --junit.
void add_output_options(CLI::App& command, ReportOptions& options);

/// Takes the results of a command's kernels in order, prints them, and writes the report files. If the command fails,
/// no report of an earlier run is left that could be mistaken for its result.
class Output {
 public:
  /// `guard` already knows the command's inputs, `request` names its other outputs, and `subject` is the path that it
  /// works on. Throws a sim::Error if the guard refuses a file, and then changes no file.
  Output(ReportOptions options, const driver::FileGuard& guard, std::string subject,
         const driver::Request& request = {});
  ~Output();
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;

  /// Turns a kernel's report into the text and the JSON that are wanted. A worker process calls it.
  Result render(const traces::Report& report) const;
  void take(Result result);
  /// Prints the summary, writes the report files and returns the exit status. Throws a sim::Error if a file cannot be
  /// written, and then replaces none.
  int finish(const std::optional<traces::Shard>& shard = {});
  /// Takes the place of take() and finish() for the JSON results of kernels whose text has been printed already.
  void finish_with(std::vector<std::string> kernels);

 private:
  bool needs_json() const { return options_.json || !reports_.empty(); }
  std::string needed_file(const traces::Report& report) const;
  void withdraw(const std::filesystem::path& path, driver::ReportForm form) const;
  void write_files(const std::optional<traces::Shard>& shard) const;

  ReportOptions options_;
  const driver::FileGuard& guard_;
  std::string subject_;
  std::vector<std::pair<std::filesystem::path, driver::ReportForm>> reports_;
  traces::Colour result_colour_;
  traces::Colour error_colour_;
  std::vector<traces::Status> statuses_;
  std::vector<std::string> kernels_;
  std::string needed_file_;
  bool has_result_ = false;
};

}  // namespace ptosim::cli
