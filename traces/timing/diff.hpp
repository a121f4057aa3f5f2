// Why one run takes longer than another.
#pragma once

#include <optional>
#include <ostream>
#include <span>
#include <string>
#include <vector>

#include "traces/summary.hpp"

namespace ptosim::traces {

/// One figure on both sides. A side that lacks it has zero, and no location.
struct Change {
  Summary::Figure before;
  Summary::Figure after;

  int64_t growth() const { return after.value - before.value; }
  const Summary::Figure& either() const { return after.name.empty() ? before : after; }
  /// Such as "tload on MTE2 +120 (300 -> 420)".
  std::string to_string() const;
};

/// Those that differ, the greatest first. Lines are matched by their text, so they may have moved.
std::vector<Change> changes_between(const std::vector<Summary::Figure>& before,
                                    const std::vector<Summary::Figure>& after);

struct Pair {
  Summary before;
  Summary after;
};

/// Both sides of the pair must have cycles.
void write_diff(std::ostream& out, const Pair& pair);
/// `unmatched` are the files of kernels that only one side has.
void write_diff_json(std::ostream& out, std::span<const Pair> pairs, const std::vector<std::string>& unmatched);

}  // namespace ptosim::traces
