// The search for flags and barriers that a launch does not need.
#pragma once

#include <functional>

#include "sim/api/finding.hpp"
#include "sim/api/launch.hpp"
#include "sim/api/recording.hpp"

namespace ptosim::sim {

/// The flags and barriers that can be removed, and the cycles of the launch with and without them.
struct Redundancy {
  /// They can all be removed together. The saving of each assumes that those before it have been removed.
  std::vector<Finding> findings;
  int64_t cycles_before = 0;
  int64_t cycles_after = 0;
  int untried = 0;  // The flags and barriers that were not tried, as the limit on instructions was reached.
};

/// Leaves out each barrier, and each flag with all the sets and waits that pair with it, and runs again to see whether
/// anything gets worse. It always checks strictly, so as to advise nothing that is in doubt. The launch must not hang.
Redundancy find_redundant(Launch launch, const std::vector<Buffer>& buffers,
                          const std::function<int64_t(const Recording&)>& cycles_of);

}  // namespace ptosim::sim
