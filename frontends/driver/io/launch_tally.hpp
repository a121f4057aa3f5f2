// Joins the results of many launches, which may come from several processes, into one result for each kernel.
#pragma once

#include <filesystem>
#include <map>

#include "traces/json.hpp"
#include "traces/report.hpp"

namespace ptosim::driver {

/// Returns what makes two findings of different launches the same one: their kind, severity and locations.
std::string identity_across_launches(const sim::Finding& finding);

/// The launches of a program so far. A kernel's result has each distinct finding of its launches, and the timing of the
/// slowest one. Processes share their launches through a log, which has one line of JSON for each.
class LaunchTally {
 public:
  /// Adds a launch, or a call of the runtime that has findings, and returns its line for a log. The line repeats
  /// nothing that an earlier one of this tally has told. `test` names the test that was running, if any.
  std::string add(const traces::Report& report, const std::string& test);
  /// Adds the lines of a log, except for one that a killed process has left unfinished.
  void read(const std::filesystem::path& log);

  bool has_dumps() const;
  /// Returns the JSON result of each kernel, in the order of their files and names.
  std::vector<std::string> kernels() const;
  /// Writes the number of launches, each distinct finding, and the slowest kernels. Without launches it writes nothing.
  void write_summary(std::ostream& out) const;

 private:
  /// A finding as its first launch gave it.
  struct Distinct {
    traces::Json finding;
    std::string test;
    int64_t launches = 0;
    int64_t count = 0;  // The sum of its counts in those launches.
  };
  /// The launches of one kernel.
  struct Kernel {
    traces::Json slowest;  // The result of that launch, or of the first one while none has been timed.
    std::string test_of_slowest;
    traces::Status status = traces::Status::Ok;
    int64_t launches = 0;
    int64_t failed = 0;
    std::map<std::string, Distinct> findings;  // These two are by identity_across_launches().
    std::map<std::string, Distinct> accepted;
    traces::Json written = traces::Json::array();
    traces::Json dumps = traces::Json::array();

    int64_t cycles() const { return slowest.is_null() ? -1 : slowest.value("cycles", int64_t{-1}); }
  };

  void add_line(const traces::Json& line);
  void write_findings(std::ostream& out) const;
  void write_slowest(std::ostream& out) const;

  std::map<std::string, Kernel> kernels_;  // By file, entry and architecture.
};

}  // namespace ptosim::driver
