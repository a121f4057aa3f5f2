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
  explicit OutlineChecker(isa::Arch arch) : checker_(arch, Trust::ForAnyShape) {}

  void on_event(const EventPtr& event, const Clock& before) override;
  std::vector<Gap> gaps() const;

 private:
  RaceChecker checker_;
};

}  // namespace ptosim::sim
