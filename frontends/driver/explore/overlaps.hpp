// Separates stores that overlap in GM only because of an assumed stride, offset or index, which no real launch has.
#pragma once

#include "frontends/driver/explore/dry_run.hpp"

namespace ptosim::driver {

/// Which ops overlap in GM during one dry run.
struct Overlaps {
  /// The pairs of ops that touch a common byte of GM, which at least one of them writes. The lesser location is first.
  std::set<std::pair<sim::Location, sim::Location>> pairs;
  std::map<sim::Location, int64_t> ops;  // Every op that touches GM, and how often it ran.
  int64_t bytes_written = 0;             // The number of distinct bytes written in GM.

  bool explain(const sim::Finding& race) const;
  /// Whether the race's ops never overlap in this run, although both run, and each repeats if it repeats in `other`.
  bool keep_apart(const sim::Finding& race, const Overlaps& other) const;
};

Overlaps overlaps_with(const Settings& settings, DryRunner& runner);

/// Returns a dry run like this one, whose assumed values spread its stores as far apart as they can. Returns `dry_run`
/// itself if no value moves the stores, or if none of the findings is a race in GM.
const DryRun& spread_stores(const DryRun& dry_run, const std::vector<sim::Finding>& findings, DryRunner& runner);

}  // namespace ptosim::driver
