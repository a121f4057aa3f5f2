// A session is the one place where kernels are launched. The command line, Python and host programs all go through it.
#pragma once

#include <optional>
#include <set>

#include "frontends/driver/io/request.hpp"
#include "models/chip.hpp"
#include "sim/api/launch.hpp"
#include "sim/api/outcome.hpp"
#include "sim/api/restart.hpp"
#include "traces/report.hpp"

namespace ptosim::driver {

/// The caller's side of one launch: it supplies the kernel and GM, and takes the results. The session calls the methods
/// in the order in which they are declared.
class Launcher {
 public:
  virtual ~Launcher() = default;

  /// Gives the launch its programs and its modes, and returns the buffers of GM as they are before it. After a restart
  /// it is called again, for a new launch.
  virtual std::vector<sim::Buffer>& prepare(sim::Launch& launch) = 0;
  /// Records the newly found use of a buffer that ended a run, before the launch starts again.
  virtual void learn(const sim::Restart& restart) = 0;
  /// May change the findings of a checked run, or add those of other control paths.
  virtual void review(const sim::Launch& /*launch*/, sim::Outcome& /*outcome*/) {}
  /// Adds whatever else the first run shows to the report, which already has its findings.
  virtual void describe(sim::Launch& /*launch*/, const sim::Outcome& /*outcome*/) {}
  /// Whether the session should then remove from the report the findings that comments or the baseline accept.
  virtual bool accepts_known_findings() const { return true; }
  /// Makes the launch's products, such as its timing and its files.
  virtual void finish(const sim::Launch& launch, sim::Outcome& outcome) = 0;
};

/// The chip and the options that a series of launches share.
class Session {
 public:
  /// Without a chip, each launch runs on the default chip of its architecture.
  Session(LaunchOptions options, std::optional<models::Chip> chip)
      : options_(std::move(options)), chip_(std::move(chip)) {}

  const LaunchOptions& options() const { return options_; }
  /// Returns the chip for a kernel of this architecture. A chip that the user chose is returned even if it has another.
  const models::Chip& chip(isa::Arch arch) const;

  /// Runs and checks one launch, and puts its findings in the report. It starts again whenever a run finds a new use of
  /// a buffer. Throws a located sim::Error for bad input.
  void launch(isa::Arch arch, Launcher& launcher, traces::Report& report) const;

  /// Returns what the timing model needs to time a recording on the same chip.
  models::Replay replay_of(isa::Arch arch, sim::Recording recording, std::set<int> bypass_l2 = {}) const;

 private:
  void attempt(isa::Arch arch, Launcher& launcher, traces::Report& report) const;

  LaunchOptions options_;
  std::optional<models::Chip> chip_;
};

/// Returns a report that has no results yet, and that names the options which its results will hold for.
traces::Report new_report(std::string file, const LaunchOptions& options);

}  // namespace ptosim::driver
