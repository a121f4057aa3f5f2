// The timeline, the report page and the dumps of one launch.
#pragma once

#include "frontends/cli/device_options.hpp"
#include "frontends/driver/inspect/dumps.hpp"
#include "sim/api/launch.hpp"

namespace ptosim::host {

/// The files that the options ask of a launch. Each is named after the launch's number and its kernel, such as 3-add.
class LaunchFiles {
 public:
  /// Numbers the launch, and tells the FileGuard of its timeline and its page.
  LaunchFiles(const cli::DeviceOptions& options, const traces::Report& report);

  bool has_timeline() const { return !timelines_.empty(); }
  void add_probes(sim::Launch& launch);
  /// Writes the files, and lists them in the report. Throws a sim::Error if one cannot be written.
  void write(traces::Report& report) const;

 private:
  const cli::DeviceOptions& options_;
  std::string name_;
  std::vector<std::filesystem::path> timelines_;
  std::map<std::filesystem::path, driver::Dumps> dumps_;  // By the name of the source file.
};

}  // namespace ptosim::host
