// What becomes of the report on each launch: its text, its line in the launch log, and the program's exit status.
#pragma once

#include <set>

#include "frontends/cli/device_options.hpp"
#include "frontends/driver/io/launch_tally.hpp"
#include "ptosim/host.hpp"

namespace ptosim::host {

/// The results of this process.
class Results {
 public:
  explicit Results(const cli::DeviceOptions& options) : options_(options) {}

  /// Whether anything will show the time of a launch.
  bool wants_time() const;
  /// Prints a report that has a new finding, and adds any report to the tally.
  void add(const traces::Report& report);
  /// Makes add() keep a LaunchResult for each report.
  void keep_all() { keeps_all_ = true; }
  /// These two return the results since either was last called, which then no longer fail the program. The second is
  /// for the pytest plugin, and has only the reports with new findings, as a JSON array.
  std::vector<LaunchResult> take();
  std::string take_for_test();
  /// Writes the reports that the options ask for, and returns the status with which the program is to exit.
  int finish(int status);

 private:
  void start_anew();

  const cli::DeviceOptions& options_;
  std::optional<std::filesystem::path> log_;  // The launch log that has the lines of `tally_`.
  driver::LaunchTally tally_;
  std::set<std::string> shown_;  // The identities of the findings that have been shown.
  bool keeps_all_ = false;
  std::vector<LaunchResult> kept_;
  traces::Json for_test_ = traces::Json::array();
  int64_t launches_ = 0;
  int64_t failed_launches_ = 0;
  int64_t failed_calls_ = 0;
};

}  // namespace ptosim::host
