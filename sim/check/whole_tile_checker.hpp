// The check of what ops could touch with other arguments. A repair that is to hold for all arguments must order those
// bytes too, as a compiler does.
#pragma once

#include "sim/check/race_checker.hpp"

namespace ptosim::sim {

/// Returns an access to the whole of each of the instruction's tiles in this core's memories, whatever its valid shape.
ByteAccesses whole_tiles(const isa::Instruction& instruction, const CoreInfo& core);

/// Finds the synchronisation that is missing inside each core if every op touches its whole tiles. It trusts no order
/// that the run had, as that may have come from an op in a branch, and no rule that depends on a shape or is in doubt.
class WholeTileChecker final : public Observer {
 public:
  /// With `jumps`, any op may run again, in a loop or not.
  WholeTileChecker(isa::Arch arch, bool jumps) : arch_(arch), jumps_(jumps) {}

  void on_event(const EventPtr& event, const Clock& before) override;
  void on_sync_event(const SyncEvent& sync_event) override;
  /// Returns the missing synchronisation. That includes what another trip of any loop would lack, if the trip ran every
  /// op that the loop has run.
  std::vector<MissingSync> missing_syncs();

 private:
  /// Adds the touches of an event, widened to whole tiles, to the summary of its op.
  void summarise(const Event& widened);
  void collect(const RaceChecker& checker);

  isa::Arch arch_;
  bool jumps_;
  std::map<int, RaceChecker> checkers_;  // By core, for its present block.
  /// By kind of core, site number and pipe: all that the op has touched.
  std::map<std::tuple<isa::CoreKind, int, isa::Pipe>, Event> summaries_;
  std::map<isa::CoreKind, const CoreInfo*> cores_;  // One core stands for all of its kind.
  std::map<std::tuple<int, int, isa::Pipe, isa::Pipe>, MissingSync> missing_syncs_;
};

}  // namespace ptosim::sim
