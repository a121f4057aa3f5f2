// Works out which lanes of a scope's loads matter. A kernel loads whole registers even for a short tail, and the lanes
// that a mask then keeps from every store are no real read.
#pragma once

#include "sim/vector/scope_run.hpp"

namespace ptosim::sim {

/// Cuts each load's accesses down to the lanes that can reach a store, and drops those that are left empty. Returns the
/// instructions for which that holds of a register that nothing has set.
std::vector<uint32_t> keep_needed_lanes(const ScopeRun& run);

}  // namespace ptosim::sim
