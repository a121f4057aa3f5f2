// Why one run takes longer than another.
#pragma once

#include <optional>
#include <ostream>
#include <span>
#include <string>
#include <vector>

#include "sim/site.hpp"

namespace ptosim::traces {

/// What a kernel's JSON result says of its speed. Those of earlier releases lack the critical path and the stalls.
struct Summary {
  struct Figure {
    std::string name;
    int64_t value = 0;
    std::optional<sim::Location> location;
    std::string text;  // Of the line at the location.
  };

  std::string file;
  std::vector<std::string> entry;
  std::string status;
  std::string chip;
  int timing_model = 1;
  std::optional<int64_t> cycles;  // Absent unless a run reached its end.
  double time_us = 0;
  std::string bound;
  std::vector<Figure> parts;
  std::vector<Figure> lines;
  std::vector<Figure> stalls;
  std::vector<Figure> busy;
  std::vector<Figure> work;
};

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
