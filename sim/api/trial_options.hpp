// How a trial, which is one execution of a launch, differs from a plain run.
#pragma once

#include <limits>
#include <map>
#include <optional>
#include <set>

#include "isa/types/view.hpp"
#include "sim/api/modes.hpp"
#include "sim/api/source_op.hpp"

namespace ptosim::sim {

/// What the ops at some sites find in unwritten bytes, in place of isa::kGarbage.
struct OtherGarbage {
  std::set<const SourceOp*> sites;
  std::byte value = isa::kGarbage;
  bool is_everywhere = false;  // It is at every site, and also in the bytes that ops leave undefined.
};

/// Which races are listed where several ops of one pipe touch the same bytes in the same way.
enum class RacePairs : uint8_t {
  Latest,  // Only the race of the latest op. An order for that op is an order for them all.
  All,     // One race for each op. The checker then needs an archive.
};

/// For the site of an operation, the sites of the earlier operations on its pipe that it races with.
using SamePipeRaces = std::multimap<const SourceOp*, const SourceOp*>;

/// The words of GM that cores notify or wait for, by buffer and offset.
using SignalWordSet = std::set<std::pair<int, int64_t>>;

/// The options of one trial. With the defaults, it is the run that gives a launch's findings.
struct TrialOptions {
  bool checks = true;  // It looks for races, stale cache lines and reads of unwritten bytes.
  /// It also reports the synchronisation that would be missing with other arguments.
  bool checks_whole_tiles = false;
  bool jumps = false;  // The kernel has loops that no site stands for.
  OtherGarbage garbage;
  Schedule schedule = Schedule::Eager;
  SamePipeRaces same_pipe_races;  // An eager trial gives this and the next, and any other schedule needs them.
  SignalWordSet signal_words;
  /// The flags and barriers that do nothing. If it is set, the trial lists all that ran.
  std::optional<std::set<const SourceOp*>> omitted;
  std::size_t max_races = std::numeric_limits<std::size_t>::max();  // The trial gives up at the next race.
  RacePairs pairs = RacePairs::All;
};

}  // namespace ptosim::sim
