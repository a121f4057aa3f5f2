// The forms in which a command gives its result.
#pragma once

#include <CLI/CLI.hpp>
#include <filesystem>

#include "frontends/cli/streams.hpp"
#include "frontends/cli/worker.hpp"

namespace ptosim::cli {

struct OutputOptions {
  bool json = false;
  ColourChoice colour = ColourChoice::Auto;
  std::optional<std::filesystem::path> json_file;
  std::optional<std::filesystem::path> sarif;
  std::optional<std::filesystem::path> junit;
};

CLI::Option* add_json_option(CLI::App& command, OutputOptions& options);
/// --json, --json-file, --color, --sarif and --junit.
void add_output_options(CLI::App& command, OutputOptions& options);

/// Takes the results of a command's kernels, in order.
class Output {
 public:
  /// Throws a sim::Error if a report would replace one of the command's other files, or some kernel.
  Output(OutputOptions options, std::span<const std::string> other_files);

  /// For a worker.
  Result render(const traces::Report& report) const;
  void take(Result result);
  /// Returns the exit status. Throws a sim::Error if a file cannot be written, and then replaces none.
  int finish(const std::optional<traces::Shard>& shard = {}) const;

 private:
  bool needs_json() const { return options_.json || options_.json_file || options_.sarif || options_.junit; }
  void write_files(const std::optional<traces::Shard>& shard) const;

  OutputOptions options_;
  traces::Colour result_colour_;
  traces::Colour error_colour_;
  std::vector<traces::Status> statuses_;
  std::vector<std::string> kernels_;
};

}  // namespace ptosim::cli
