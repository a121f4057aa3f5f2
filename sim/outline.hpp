// What an op could touch with other arguments. A repair that is to hold for all of them orders that, as a compiler
// does.
#pragma once

#include "sim/race_checker.hpp"

namespace ptosim::sim {

/// All of each of the instruction's tiles in this core's memories, whatever their valid shapes are.
std::vector<Touch> whole_tiles(const isa::Instruction& instruction, const CoreInfo& core);

/// Finds the gaps inside each core between outlines, and trusts no rule that depends on a shape or is in doubt.
class OutlineChecker final : public Observer {
 public:
  explicit OutlineChecker(isa::Arch arch) : arch_(arch), checker_(arch, Trust::ForAnyShape) {}

  void on_event(const EventPtr& event, const Clock& before) override;
  /// Also those that another trip of any loop would open, if it ran all that the loop has run.
  std::vector<Gap> gaps() const;

 private:
  /// All that the op at one site has touched on one pipe, but for the parts of GM that change from trip to trip.
  using Summaries = std::map<std::tuple<isa::CoreKind, int, isa::Pipe>, Event>;

  void summarise(const Event& outline);

  isa::Arch arch_;
  RaceChecker checker_;
  Summaries summaries_;
  std::map<isa::CoreKind, const CoreInfo*> cores_;  // One stands for all of its kind.
};

}  // namespace ptosim::sim
