// One execution of a launch. Some answers take several, each a little different.
#pragma once

#include "sim/api/launch.hpp"
#include "sim/check/unwritten_checker.hpp"

namespace ptosim::sim {

struct TrialOptions {
  bool checks = true;               // Looks for races, stale lines and unwritten bytes.
  bool checks_whole_tiles = false;  // Adds the gaps that other arguments could open.
  bool jumps = false;               // The kernel has loops that no site stands for.
  OtherGarbage garbage;
  Schedule schedule = Schedule::Eager;
  SamePipeRaces same_pipe_races;
  SignalWordSet signal_words;
  std::optional<std::set<const SourceOp*>> omitted;                 // Flags and barriers that do nothing.
  std::size_t max_races = std::numeric_limits<std::size_t>::max();  // It gives up at the next.
  RaceChecker::Pairs pairs = RaceChecker::Pairs::All;
};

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
