#pragma once

#include "sim/api/finding.hpp"
#include "sim/engine/scheduler.hpp"

namespace ptosim::sim {

/// Words the state of a scheduler in which nothing can move: every blocked wait, the cause first.
Finding describe_deadlock(const Scheduler& scheduler, int blocks_not_started);

}  // namespace ptosim::sim
