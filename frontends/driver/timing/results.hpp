// Reads JSON results back, of this release or an earlier one.
#pragma once

#include "traces/diff.hpp"
#include "traces/report.hpp"

namespace ptosim::driver {

/// What `run --json` printed.
struct SavedResult {
  std::string path;
  std::vector<traces::Summary> kernels;

  /// The kernel with the same file and entry, or else the only one with the same entry and the same name of file.
  const traces::Summary* counterpart_of(const traces::Summary& kernel) const;
};

/// As opposed to a kernel or a case.
bool is_saved_result(const std::string& path);
/// Throws a located sim::Error.
SavedResult load_result(const std::string& path);
/// From one kernel's part of a result.
traces::Summary summary_of(const std::string& json);

}  // namespace ptosim::driver
