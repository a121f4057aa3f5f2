// The report of a deadlock.
#pragma once

#include "sim/api/finding.hpp"
#include "sim/engine/scheduler.hpp"

namespace ptosim::sim {

/// Returns the finding for a scheduler in which nothing can move. It lists every blocked wait, the likely cause first.
Finding describe_deadlock(const Scheduler& scheduler, int blocks_not_started);

}  // namespace ptosim::sim
