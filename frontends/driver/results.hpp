// Reads JSON results back, of this release or an earlier one.
#pragma once

#include "traces/report.hpp"

namespace ptosim::driver {

/// What --json printed.
struct SavedResult {
  std::string path;
  std::vector<traces::Summary> kernels;
  std::optional<traces::Shard> shard;

  /// The kernel with the same file and entry, or else the only one with the same entry and the same name of file.
  const traces::Summary* counterpart_of(const traces::Summary& kernel) const;
};

/// As opposed to a kernel or a case.
bool is_saved_result(const std::string& text);
/// These two throw a located sim::Error.
std::string text_of_result(const std::string& path);
SavedResult read_result(std::string text, const std::string& path);
/// From one kernel's part of a result.
traces::Summary summary_of(const std::string& json);

}  // namespace ptosim::driver
