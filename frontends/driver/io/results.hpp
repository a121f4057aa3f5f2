// Reads JSON results back, of this release or an earlier one.
#pragma once

#include <map>

#include "traces/report.hpp"

namespace ptosim::driver {

/// What --json printed.
struct SavedResult {
  using Key = std::pair<std::string, std::vector<std::string>>;  // A path or a part of one, and an entry.

  std::string path;
  std::vector<traces::Summary> kernels;
  std::optional<traces::Shard> shard;
  std::map<Key, std::vector<std::size_t>> by_path;  // These two give positions in `kernels`.
  std::map<Key, std::vector<std::size_t>> by_folder_and_name;

  /// The kernel with the same path and entry, or else the only one with the same entry, file name and folder name. In a
  /// result of one kernel the folder does not count. Of several, it prefers the same part, architecture and chip.
  const traces::Summary* counterpart_of(const traces::Summary& kernel) const;
};

/// As opposed to a kernel or a case.
bool is_saved_result(const std::string& text);
/// These three throw a located sim::Error.
std::string text_of_result(const std::string& path);
SavedResult read_result(std::string text, const std::string& path);
std::shared_ptr<const SavedResult> load_baseline(const std::string& path);
/// From one kernel's part of a result.
traces::Summary summary_of(const std::string& json);

}  // namespace ptosim::driver
