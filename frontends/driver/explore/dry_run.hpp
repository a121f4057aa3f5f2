// A dry run runs a launch without its waits and its checkers, to see where assumed values lead.
#pragma once

#include <deque>

#include "frontends/driver/explore/control_path.hpp"
#include "frontends/driver/explore/settings.hpp"

namespace ptosim::driver {

struct DryRun {
  /// Greater is better, field by field. Reaching an op comes first, so that no fault is dodged by skipping it.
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
  sim::ArgumentMask suspects = 0;       // The arguments behind them.
  sim::ArgumentMask read = 0;           // The buffers that it reads,
  sim::ArgumentMask looked_up = 0;      // and those that the scalar unit reads.
  bool writes = false;                  // Some op writes a memory,
  bool stores = false;                  // and some op writes GM.
  bool computed = false;                // A computed value decided what it did, so it took the arithmetic.
  std::optional<sim::Finding> refusal;  // It stopped at an op that cannot run, whatever the assumed values.
  std::vector<bool> entered_blocks;
};

/// Dry-runs one launch with many settings, and remembers each result.
class DryRunner {
 public:
  static constexpr int64_t kFirstInstructionLimit = 100'000;

  /// The launch's programs must read these arguments.
  DryRunner(sim::Launch launch, Arguments& arguments);

  /// Leaves the arguments with any of the settings that it has tried.
  const DryRun& run(const Settings& settings);
  /// In the order in which they ran.
  const std::deque<DryRun>& all() const { return dry_runs_; }
  /// What all of them have cost, in instructions or their equal. It depends on no clock, so neither does a search.
  int64_t work() const { return work_; }
  void limit_instructions(int64_t limit) { launch_.max_instructions = std::min(limit, most_instructions_); }
  int64_t instruction_limit() const { return launch_.max_instructions; }
  const sim::Launch& launch() const { return launch_; }
  Arguments& arguments() const { return arguments_; }

  /// Whether the op there has run without a fault in some dry run.
  bool has_run_well(const sim::Location& op) const;
  /// Whether no assumed value is behind a fault: its op meets the very same one whenever it runs.
  bool is_kernels_own(const sim::Finding& fault) const;
  /// Whether the op there takes its addresses from a tile of indices.
  bool reads_indices(const sim::Location& op) const;
  bool has_random_offsets(const DryRun& dry_run) const;
  /// It reaches its end, and its values make sense and cause no fault.
  bool is_sound(const DryRun& dry_run) const;

  std::map<std::size_t, bool> holds_offsets;  // By position, for the buffers that have been tested.

 private:
  /// What the dry runs have shown of the ops at one place.
  struct OpRecord {
    bool has_operands = false;
    bool reads_indices = false;
    bool has_run_well = false;
    int faults = 0;
    bool fault_varies = false;
    std::string fault;
    std::size_t latest_count = 0;  // These two give the number of a dry run.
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

/// A finding that a wrong argument could cause, as opposed to one of synchronisation.
bool is_bad_access(const sim::Finding& finding);
/// The arguments whose values or contents may have caused it.
sim::ArgumentMask causes_of(const sim::Finding& finding, const Arguments& arguments);

}  // namespace ptosim::driver
