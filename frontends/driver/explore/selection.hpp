// Picks the few control paths that are worth a check, from the many that were tried.
#pragma once

#include "frontends/driver/explore/dry_run.hpp"

namespace ptosim::driver {

/// A control path that is to be checked.
struct ChosenPath {
  const DryRun* dry_run;
  /// Whether a loop has no trip, or a tile has no valid element. The synchronisation of such a path must hold, but its
  /// data need not make sense.
  bool is_hollow;
  /// If not empty, why callers may never take this path. Its errors are then only warnings.
  std::string_view doubt;
};

/// Returns the paths that together add the most to the main one. New ops count first, then new orders and shapes of
/// ops, and then new trip counts.
std::vector<ChosenPath> select_paths(const DryRunner& runner, const DryRun& main);

}  // namespace ptosim::driver
