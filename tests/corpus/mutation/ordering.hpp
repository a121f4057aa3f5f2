// A second opinion on a mutant that gives no finding. It takes a run's footprints and its pairing of sets with waits,
// but none of the checker's clocks, logs or rules.
#pragma once

#include <string>
#include <vector>

#include "sim/api/recording.hpp"

namespace ptosim::mutation {

/// Two operations with a common byte that one of them writes.
struct Need {
  sim::EventPtr first;
  sim::EventPtr second;
  std::string excuse;  // The rule that lets them go without an order, if one does.
};

/// `events` are in the order in which they took effect.
std::vector<Need> needs_of(const std::vector<sim::EventPtr>& events, const std::vector<std::string>& lines,
                           isa::Arch arch);

/// For each need, whether a path through the recording's graph leads from the end of one to the start of the other.
std::vector<bool> needs_met(const std::vector<Need>& needs, const sim::Recording& recording);

}  // namespace ptosim::mutation
