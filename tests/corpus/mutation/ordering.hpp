// An independent check of a mutant that gives no finding. It uses a run's footprints and its pairing of sets with
// waits, but none of the checker's clocks, logs or rules.
#pragma once

#include <string>
#include <vector>

#include "sim/api/recording.hpp"

namespace ptosim::mutation {

/// Two operations that need an order, because they have a common byte that one of them writes.
struct Need {
  sim::EventPtr first;
  sim::EventPtr second;
  std::string rule;  // The ordering rule that makes them safe without synchronisation, if there is one.
};

/// Returns the pairs of operations that need an order. `events` are in the order in which they took effect.
std::vector<Need> needs_of(const std::vector<sim::EventPtr>& events, const std::vector<std::string>& lines,
                           isa::Arch arch);

/// Returns, for each need, whether a path through the recording's graph leads from the end of its first operation to
/// the start of its second.
std::vector<bool> needs_met(const std::vector<Need>& needs, const sim::Recording& recording);

}  // namespace ptosim::mutation
