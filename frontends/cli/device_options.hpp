// The options of a simulated device, which `ptosim exec` and PTOSIM_OPTIONS give to every launch of a program.
#pragma once

#include "frontends/cli/output.hpp"
#include "frontends/driver/io/request.hpp"

namespace ptosim::cli {

/// The variable that names the file to which each process under `ptosim exec` appends its launches. The folder of that
/// file also holds the options of `ptosim exec`.
inline constexpr const char* kLaunchLogVariable = "PTOSIM_LAUNCH_LOG";

struct DeviceOptions {
  /// Returns the launch log, or nothing if this process does not run under `ptosim exec`.
  static std::optional<std::filesystem::path> launch_log();
  /// Returns the options of PTOSIM_OPTIONS, with those of the enclosing `ptosim exec` on top. Throws a sim::Error for
  /// a bad option.
  static DeviceOptions from_environment();
  /// Saves the options of `ptosim exec` beside its launch log, where from_environment() finds them.
  static void save(const std::vector<std::string>& arguments, const std::filesystem::path& log);

  bool writes_reports() const { return reports.json || reports.json_file || reports.sarif || reports.junit; }

  driver::Request request;  // Its `kernel` options apply to builds, and the others to launches.
  ReportOptions reports;
  std::optional<std::string> baseline;
  std::optional<std::filesystem::path> pto_isa;  // The include folder of --pto-isa, once open_session() has found it.
  std::optional<std::filesystem::path> trace_dir;
  std::optional<std::filesystem::path> report_dir;
  std::optional<double> timeout_seconds;
  bool limits_slowdown = false;  // The baseline's cycles count too, and not only its findings.
  bool is_verbose = false;
};

void add_device_options(CLI::App& command, DeviceOptions& options);

}  // namespace ptosim::cli
