#pragma once

#include <functional>

#include "sim/api/finding.hpp"
#include "sim/api/launch.hpp"
#include "sim/api/recording.hpp"

namespace ptosim::sim {

struct Redundancy {
  std::vector<Finding> findings;  // All of them can go together. Each saves its cycles once those before it have gone.
  int64_t cycles_before = 0;
  int64_t cycles_after = 0;
  int untried = 0;  // Flags and barriers for which the launch's limit on instructions left no room.
};

/// Leaves out each barrier, and each flag with all the sets and waits that pair with it, and runs again to see whether
/// anything gets worse. It always checks strictly, so as to advise nothing that is in doubt. The launch must not hang.
Redundancy find_redundant(Launch launch, const std::vector<Buffer>& buffers,
                          const std::function<int64_t(const Recording&)>& cycles_of);

}  // namespace ptosim::sim
