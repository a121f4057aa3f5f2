// Reads JSON results back, of this release or an earlier one.
#pragma once

#include <map>

#include "traces/report.hpp"

namespace ptosim::driver {

/// A result that --json printed, read back.
struct SavedResult {
  using Key = std::pair<std::string, std::vector<std::string>>;  // A kernel's path, or the end of it, and its entry.

  std::string path;
  std::vector<traces::Summary> kernels;
  std::optional<traces::Shard> shard;
  std::map<Key, std::vector<std::size_t>> by_path;  // This map and the next give positions in `kernels`.
  std::map<Key, std::vector<std::size_t>> by_folder_and_name;

  /// Returns the saved kernel that corresponds to this one, or null. That is the kernel with the same path and entry,
  /// or else the only one with the same entry, file name and folder name. In a result of one kernel the folder does not
  /// count. Among several, it prefers the same part, architecture and chip.
  const traces::Summary* counterpart_of(const traces::Summary& kernel) const;
};

/// Whether the text is a saved result, as opposed to a kernel or a case.
bool is_saved_result(const std::string& text);
/// These three read a saved result, parse one, and do both. They throw a located sim::Error.
std::string text_of_result(const std::string& path);
SavedResult read_result(std::string text, const std::string& path);
std::shared_ptr<const SavedResult> load_baseline(const std::string& path);
/// Parses the JSON of one kernel in a result.
traces::Summary summary_of(const std::string& json);

}  // namespace ptosim::driver
