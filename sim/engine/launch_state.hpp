// What the cores of a running launch have in common.
#pragma once

#include <set>
#include <vector>

#include "sim/api/launch.hpp"
#include "sim/api/observer.hpp"
#include "sim/api/outcome.hpp"
#include "sim/api/restart.hpp"
#include "sim/api/trial_options.hpp"
#include "sim/memory/memories.hpp"
#include "sim/memory/resolver.hpp"

namespace ptosim::sim {

/// The state of one trial of a launch, which all of its cores read and add to.
struct LaunchState {
  const Launch& launch;
  const TrialOptions& options;
  Memories& memories;
  Outcome& outcome;
  const GuaranteedClocks& guaranteed_clocks;  // From the attempt before this one.

  GuaranteedClocks found_guarantees;
  std::set<const SourceOp*> flags_and_barriers;  // The ones that ran, if the options omit some.
  std::vector<Observer*> observers;
  FindingLog findings;
  Workspaces fifo_rings;
  Resolver resolver;
  double blocks_done = 0;  // Each core counts its blocks, and a fraction for the block that it is running.
  int64_t loop_trips = 0;
  int64_t published = 0;  // The number of finished operations, summed over every notify.
};

}  // namespace ptosim::sim
