// One execution of a launch. Some answers take several, each a little different.
#pragma once

#include "sim/api/launch.hpp"
#include "sim/api/outcome.hpp"
#include "sim/api/trial_options.hpp"

namespace ptosim::sim {

/// A warning that holds only if the unwritten bytes that an op reads reach an output.
struct PendingUninitRead {
  const SourceOp* site = nullptr;
  Finding finding;
};

struct Trial {
  Outcome outcome;
  bool computed = false;
  int64_t loop_trips = 0;
  std::size_t races = 0;
  SamePipeRaces same_pipe_races;
  SignalWordSet signal_words;
  std::vector<PendingUninitRead> pending_reads;
  std::set<const SourceOp*> flags_and_barriers;  // Those that ran; only if TrialOptions::omitted is set.
  int64_t published = 0;                         // Falls if a notify vouches for less.
};

/// Without Launch::computes, it starts again with data once a computed value decides what the kernel does.
Trial run_trial(const Launch& launch, const TrialOptions& options, std::vector<Buffer>& buffers);

}  // namespace ptosim::sim
