// Chooses values for the arguments that nobody gave, and checks the control paths that other values would take.
#pragma once

#include "frontends/driver/explore/selection.hpp"
#include "sim/analysis/trial.hpp"
#include "traces/report.hpp"

namespace ptosim::driver {

/// Explores the assumed arguments of one launch with dry runs. It picks the values of the main launch, and on demand
/// finds and checks other control paths.
class Explorer {
 public:
  /// Gives the arguments the values of the main launch. The launch's programs must read these arguments.
  Explorer(std::shared_ptr<const Kernel> kernel, const sim::Launch& launch, Arguments& arguments);

  /// Gives the arguments the values of each other path in turn, and at the end those of the main launch again.
  void for_each_other_path(const std::function<void()>& visit);
  /// Checks the other paths, and adds their findings and the code that they reach to the outcome of the main launch.
  /// Each finding gets a note with the arguments that show it. `launch` may be that of a repaired kernel.
  std::vector<traces::OtherPath> check_other_paths(sim::Launch launch, sim::Outcome& main);
  /// Turns each bad access of the main launch that an assumed value may have caused into a request for that argument.
  void ask_for_assumed_values(const sim::Launch& launch, std::vector<sim::Finding>& findings);
  /// Returns notes on the ops that other values reached, but only with a fault.
  std::vector<std::string> notes_on_dead_ends() const;
  /// Throws a sim::Error if the assumed values led to no work at all, although the kernel has code that was not
  /// reached.
  void require_work(const std::vector<sim::Unreached>& unreached, bool has_assumed_block_dim);

 private:
  void limit_length(int64_t most);
  void search(int64_t max_work);
  void choose_jointly();
  bool does_work(const DryRun& dry_run) const;
  bool may_need_more_blocks(const DryRun& main);
  const std::vector<ChosenPath>& other_paths();
  sim::Outcome check(const sim::Launch& launch, const ChosenPath& path, std::set<const sim::SourceOp*>& followed);
  void drop_reads_by_assumed_indices(const sim::Launch& launch, const DryRun& dry_run,
                                     std::vector<sim::Finding>& findings);
  std::vector<sim::Finding> refusals() const;
  sim::ArgumentMask compared_before_trap() const;
  std::vector<traces::Assumption> changes_of(const DryRun& dry_run) const;
  std::string options_for(const DryRun& dry_run) const;
  void name_arguments(sim::Finding& finding, const DryRun& dry_run) const;

  std::shared_ptr<const Kernel> kernel_;
  Arguments& arguments_;
  DryRunner runner_;
  const DryRun* main_ = nullptr;  // The dry run of the main launch. Null if there is nothing to choose.
  bool has_searched_ = false;
  std::optional<std::vector<ChosenPath>> other_paths_;
  std::set<uint64_t> checked_ops_;
};

}  // namespace ptosim::driver
