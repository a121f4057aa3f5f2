// Compares the timing of two runs, to show why one takes longer than the other.
#pragma once

#include <optional>
#include <ostream>
#include <span>
#include <string>
#include <vector>

#include "traces/summary.hpp"

namespace ptosim::traces {

/// One figure of the timing in both runs. In a run that lacks the figure, it is zero and has no location.
struct Change {
  Summary::Figure before;
  Summary::Figure after;

  int64_t growth() const { return after.value - before.value; }
  const Summary::Figure& either() const { return after.name.empty() ? before : after; }
  /// Returns text such as "tload on MTE2 +120 (300 -> 420)".
  std::string to_string() const;
};

/// Returns the figures that differ, the greatest change first. Source lines are matched by their text, so they may have
/// moved.
std::vector<Change> changes_between(const std::vector<Summary::Figure>& before,
                                    const std::vector<Summary::Figure>& after);

/// The two results of one kernel that a diff compares.
struct Pair {
  Summary before;
  Summary after;
};

/// Writes the diff as text. Both sides of the pair must have cycles.
void write_diff(std::ostream& out, const Pair& pair);
/// Writes the diffs as JSON. `unmatched` lists the files of the kernels that only one side has.
void write_diff_json(std::ostream& out, std::span<const Pair> pairs, const std::vector<std::string>& unmatched);

}  // namespace ptosim::traces
