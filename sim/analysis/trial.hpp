// A trial is one execution of a launch. Some analyses take several, each with slightly different options.
#pragma once

#include "sim/api/launch.hpp"
#include "sim/api/outcome.hpp"
#include "sim/api/trial_options.hpp"

namespace ptosim::sim {

/// The result of a trial: its outcome, and what further trials need to know.
struct Trial {
  Outcome outcome;
  bool computed = false;  // Whether the ops computed their results.
  int64_t loop_trips = 0;
  std::size_t races = 0;
  SamePipeRaces same_pipe_races;
  SignalWordSet signal_words;
  std::vector<PendingUninitRead> pending_reads;
  std::set<const SourceOp*> flags_and_barriers;  // Those that ran; only if TrialOptions::omitted is set.
  int64_t published = 0;                         // See LaunchState. It falls if a notify orders fewer operations.
};

/// Runs the launch once. Without Launch::computes, it restarts with arithmetic once a computed value decides what the
/// kernel does.
Trial run_trial(const Launch& launch, const TrialOptions& options, std::vector<Buffer>& buffers);

}  // namespace ptosim::sim
