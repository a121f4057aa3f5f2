// The check for accesses to UB inside one vector scope that only a mem_bar could order.
#pragma once

#include "sim/vector/scope_run.hpp"

namespace ptosim::sim {

struct LaunchState;

/// Reports each pair of ops that touch the same bytes, one of them to write, with neither a mem_bar nor a register to
/// order them.
void check_mem_bars(const ScopeRun& run, LaunchState& state);

}  // namespace ptosim::sim
