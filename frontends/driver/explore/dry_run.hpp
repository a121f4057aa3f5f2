// Dry runs, which run a launch without its waits and its checkers to see where assumed values lead.
#pragma once

#include <deque>

#include "frontends/driver/explore/control_path.hpp"
#include "frontends/driver/explore/settings.hpp"

namespace ptosim::driver {

/// The result of one dry run: the settings that it had, the path that it took and the faults that it met.
struct DryRun {
  /// How good the settings are. Greater is better, field by field. The number of ops reached comes first, so that
  /// skipping a faulty op gains nothing.
  struct Score {
    int64_t ops = 0;
    int64_t minus_faults = 0;
    bool completed = false;
    int64_t trips = 0;

    auto operator<=>(const Score&) const = default;
  };

  Settings settings;
  Score score;
  ControlPath path;
  int64_t instructions = 0;
  int64_t instruction_limit = 0;
  std::vector<sim::Finding> faults;     // The bad accesses and traps that assumed values may have caused.
  sim::ArgumentMask suspects = 0;       // The arguments behind those faults.
  sim::ArgumentMask read = 0;           // The buffers that the run reads.
  sim::ArgumentMask looked_up = 0;      // The buffers that the scalar unit reads.
  bool writes = false;                  // Some op writes a memory.
  bool stores = false;                  // Some op writes GM.
  bool computed = false;                // A computed value steered the run, so it had to compute data.
  std::optional<sim::Finding> refusal;  // Set if the run stopped at an op that no assumed value lets run.
  std::vector<bool> entered_blocks;
};

/// Dry-runs one launch with many settings, and remembers each result.
class DryRunner {
 public:
  static constexpr int64_t kFirstInstructionLimit = 100'000;

  /// The launch's programs must read these arguments.
  DryRunner(sim::Launch launch, Arguments& arguments);

  /// Returns the dry run with these settings. Afterwards the arguments may hold any settings that have been tried.
  const DryRun& run(const Settings& settings);
  /// Returns all the dry runs, in the order in which they ran.
  const std::deque<DryRun>& all() const { return dry_runs_; }
  /// Returns the cost of all dry runs so far, in instructions or their equivalent. It does not depend on wall time, so
  /// searches are repeatable.
  int64_t work() const { return work_; }
  void limit_instructions(int64_t limit) { launch_.max_instructions = std::min(limit, most_instructions_); }
  int64_t instruction_limit() const { return launch_.max_instructions; }
  const sim::Launch& launch() const { return launch_; }
  Arguments& arguments() const { return arguments_; }

  /// Whether the op at this location has run without a fault in some dry run.
  bool has_run_well(const sim::Location& op) const;
  /// Whether no assumed value is behind a fault, because its op meets exactly the same fault whenever it runs.
  bool is_kernels_own(const sim::Finding& fault) const;
  /// Whether the op at this location takes its addresses from a tile of indices.
  bool reads_indices(const sim::Location& op) const;
  bool has_random_offsets(const DryRun& dry_run) const;
  /// Whether the dry run reaches its end, with values that make sense and that cause no fault.
  bool is_sound(const DryRun& dry_run) const;

  std::map<std::size_t, bool> holds_offsets;  // By argument position, whether a tested buffer is a table of offsets.

 private:
  /// What the dry runs have shown of the ops at one place.
  struct OpRecord {
    bool has_operands = false;
    bool reads_indices = false;
    bool has_run_well = false;
    int faults = 0;
    bool fault_varies = false;
    std::string fault;
    std::size_t latest_count = 0;  // This and `latest_fault` are the numbers of dry runs, counted from 1.
    std::size_t latest_fault = 0;
  };
  class Watcher;

  std::optional<DryRun> attempt(const Settings& settings);
  OpRecord& record_of(const sim::SourceOp& site);

  sim::Launch launch_;
  Arguments& arguments_;
  int64_t most_instructions_;
  std::deque<DryRun> dry_runs_;
  std::map<Settings, const DryRun*> by_settings_;
  std::map<sim::Location, OpRecord> records_;
  std::vector<OpRecord*> records_by_site_;
  int64_t work_ = 0;
};

/// Whether a wrong argument could cause the finding, as opposed to a fault in synchronisation.
bool is_bad_access(const sim::Finding& finding);
/// Returns the arguments whose values or contents may have caused the finding.
sim::ArgumentMask causes_of(const sim::Finding& finding, const Arguments& arguments);

}  // namespace ptosim::driver
