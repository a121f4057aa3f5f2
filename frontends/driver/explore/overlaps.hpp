// Stores that meet in GM only because of an assumed stride, offset or index. No launch would have such values.
#pragma once

#include "frontends/driver/explore/dry_run.hpp"

namespace ptosim::driver {

struct Overlaps {
  /// The ops that touch a common byte of GM, which one of them writes. The lesser location is first.
  std::set<std::pair<sim::Location, sim::Location>> pairs;
  std::map<sim::Location, int64_t> ops;  // All that touch GM, and how often each ran.
  int64_t bytes_written = 0;             // Each is counted once.

  bool explain(const sim::Finding& race) const;
  /// Whether the race's ops never meet here, though each repeats if it does in `other`.
  bool keep_apart(const sim::Finding& race, const Overlaps& other) const;
};

Overlaps overlaps_with(const Settings& settings, DryRunner& runner);

/// A dry run like this one, whose assumed values spread its stores as far as they can. It is the same one if no
/// value moves them, or if none of the findings is a race in GM.
const DryRun& spread_stores(const DryRun& dry_run, const std::vector<sim::Finding>& findings, DryRunner& runner);

}  // namespace ptosim::driver
