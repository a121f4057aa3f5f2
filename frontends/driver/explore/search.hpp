// Searches for argument values that take a kernel along other control paths.
#pragma once

#include "frontends/driver/explore/dry_run.hpp"

namespace ptosim::driver {

/// A callback that tells whether the kernel has sync or memory ops outside the blocks of code that were entered.
using HasUnreached = std::function<bool(const std::vector<bool>& entered_blocks)>;

/// Dry-runs other control paths than that of `start`, until it finds no more or has done `max_work` more work. It
/// changes the assumed arguments so that each comparison of the scalar code comes out less, equal and greater. The
/// runner keeps the results.
void search_paths(const Kernel& kernel, DryRunner& runner, const DryRun& start, int64_t max_work,
                  const HasUnreached& has_unreached);

/// Whether the settings have a negative or a huge scalar. Such values are tried only for ops that no others reach.
bool is_far_fetched(const Settings& settings);

}  // namespace ptosim::driver
