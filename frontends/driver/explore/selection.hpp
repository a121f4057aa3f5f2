// Picks the few control paths that are worth a check, from the many that were tried.
#pragma once

#include "frontends/driver/explore/dry_run.hpp"

namespace ptosim::driver {

struct ChosenPath {
  const DryRun* dry_run;
  /// A loop has no trip, or a tile no valid element. Its synchronisation must hold, but its data need make no sense.
  bool is_hollow;
  /// Why callers may never take it, if that is so. Its errors are then only warnings.
  std::string_view doubt;
};

/// Those that together add the most to the main one: first ops, then their order and shapes, then counts of trips.
std::vector<ChosenPath> select_paths(const DryRunner& runner, const DryRun& main);

}  // namespace ptosim::driver
