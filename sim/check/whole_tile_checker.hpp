// What an op could touch with other arguments. A repair that is to hold for all of them orders that, as a compiler
// does.
#pragma once

#include "sim/check/race_checker.hpp"

namespace ptosim::sim {

/// All of each of the instruction's tiles in this core's memories, whatever their valid shapes are.
ByteAccesses whole_tiles(const isa::Instruction& instruction, const CoreInfo& core);

/// Finds the gaps inside each core between outlines. It trusts no order that the run had, as that may have come from an
/// op in a branch, and no rule that depends on a shape or is in doubt.
class WholeTileChecker final : public Observer {
 public:
  /// With `jumps`, any op may run again, in a loop or not.
  WholeTileChecker(isa::Arch arch, bool jumps) : arch_(arch), jumps_(jumps) {}

  void on_event(const EventPtr& event, const Clock& before) override;
  void on_sync_event(const SyncEvent& sync_event) override;
  /// Also those that another trip of any loop would open, if it ran all that the loop has run.
  std::vector<MissingSync> missing_syncs();

 private:
  void summarise(const Event& outline);
  void collect(const RaceChecker& checker);

  isa::Arch arch_;
  bool jumps_;
  std::map<int, RaceChecker> checkers_;  // By core, for its present block.
  /// By kind of core, site number and pipe: all that the op has touched.
  std::map<std::tuple<isa::CoreKind, int, isa::Pipe>, Event> summaries_;
  std::map<isa::CoreKind, const CoreInfo*> cores_;  // One stands for all of its kind.
  std::map<std::tuple<int, int, isa::Pipe, isa::Pipe>, MissingSync> missing_syncs_;
};

}  // namespace ptosim::sim
