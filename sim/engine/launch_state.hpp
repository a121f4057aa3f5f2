// What the cores of a running launch have in common.
#pragma once

#include <set>
#include <vector>

#include "sim/api/launch.hpp"
#include "sim/api/observer.hpp"
#include "sim/api/outcome.hpp"
#include "sim/api/restart.hpp"
#include "sim/api/trial_options.hpp"
#include "sim/memory/decode_cache.hpp"
#include "sim/memory/memories.hpp"
#include "sim/memory/resolver.hpp"

namespace ptosim::sim {

class UnwrittenChecker;

/// The state of one trial of a launch, which all of its cores read and add to.
struct LaunchState {
  const Launch& launch;
  const TrialOptions& options;
  Memories& memories;
  Outcome& outcome;
  const GuaranteedClocks& guaranteed_clocks;  // What the previous attempt found, if the trial has restarted.

  GuaranteedClocks found_guarantees;             // What this attempt has found, for a restart.
  std::set<const SourceOp*> flags_and_barriers;  // Those that ran; only if TrialOptions::omitted is set.
  std::vector<Observer*> observers;
  UnwrittenChecker* unwritten = nullptr;             // One of the observers. Null in a dry run.
  std::map<int, PendingUninitRead> unset_registers;  // By SourceOp::number.
  /// The work of each distinct run of a vector scope, by its stream's shape and length.
  std::map<std::pair<uint64_t, std::size_t>, std::shared_ptr<FunctionWork>> scope_works;
  /// For each word of GM that SIMT threads have changed after a fence, the launches that did so.
  std::map<std::pair<MemoryId, int64_t>, Clock> published_by_threads;
  FindingLog findings;
  GmRanges fifo_rings;
  Resolver resolver;
  DecodeCache decode_cache;
  double blocks_done = 0;  // Each core counts its blocks, and a fraction for the block that it is running.
  int64_t loop_trips = 0;
  int64_t published = 0;  // The operations that each notify knew to be finished, summed over all notifies.
};

}  // namespace ptosim::sim
