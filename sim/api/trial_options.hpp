// How a trial, which is one execution of a launch, differs from a plain run.
#pragma once

#include <limits>
#include <map>
#include <optional>
#include <set>

#include "isa/types/view.hpp"
#include "sim/api/finding.hpp"
#include "sim/api/modes.hpp"
#include "sim/api/source_op.hpp"

namespace ptosim::sim {

/// The byte that the ops at some sites find in unwritten memory, in place of that memory's fill.
struct OtherGarbage {
  /// Returns `value`, or the usual garbage where that is the fill itself.
  std::byte instead_of(std::byte fill) const { return value == fill ? isa::kGarbage : value; }

  std::set<const SourceOp*> sites;
  std::byte value = isa::kGarbage;
  bool is_everywhere = false;  // The value applies at every site, and also to the bytes that ops leave undefined.
};

/// A finding that holds only if the unwritten bytes that an op reads reach an output.
struct PendingUninitRead {
  const SourceOp* site = nullptr;
  Finding finding;
};

/// Which races are listed where several ops of one pipe touch the same bytes in the same way.
enum class RacePairs : uint8_t {
  Latest,  // Only the race of the latest op. Synchronisation that orders that op orders the earlier ones too.
  All,     // One race for each op. The checker then needs an archive.
};

/// A map from the site of an operation to the sites of the earlier operations on its pipe that it races with.
using SamePipeRaces = std::multimap<const SourceOp*, const SourceOp*>;

/// The words of GM that cores notify or wait for, by buffer and offset.
using SignalWordSet = std::set<std::pair<int, int64_t>>;

/// The options of one trial. With the defaults, it is the run that gives a launch's findings.
struct TrialOptions {
  bool checks = true;  // It looks for races, stale cache lines and reads of unwritten bytes.
  /// It also reports the synchronisation that would be missing with other arguments.
  bool checks_whole_tiles = false;
  bool jumps = false;  // The kernel has jumps, which can make loops that no site stands for.
  OtherGarbage garbage;
  Schedule schedule = Schedule::Eager;
  /// An eager trial finds `same_pipe_races` and `signal_words`, and a trial with any other schedule needs them.
  SamePipeRaces same_pipe_races;
  SignalWordSet signal_words;
  /// The flags and barriers to leave out. If it has a value, even an empty set, Trial::flags_and_barriers is filled.
  std::optional<std::set<const SourceOp*>> omitted;
  std::size_t max_races = std::numeric_limits<std::size_t>::max();  // The trial stops if it finds more races.
  RacePairs pairs = RacePairs::All;
};

}  // namespace ptosim::sim
