// Tells what an existing file is, before an output takes its place. Nothing here counts as reading an input.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>

namespace ptosim::driver {

/// Returns the absolute path without symbolic links, even if the file or the target of a link is missing.
std::filesystem::path resolve(const std::filesystem::path& path);

/// Whether the file is IR, C++ or a header, judging by its name or by its first lines.
bool is_source(const std::filesystem::path& path);
/// Whether the file is a .bin, .npy or .npz file, judging by its name.
bool is_data(const std::filesystem::path& path);
/// Whether the file is a chip description. This goes by its keys, since the cases that name it may lie anywhere.
bool is_chip(const std::filesystem::path& path);

/// The formats of the reports that ptosim writes.
enum class ReportForm : uint8_t { Result, Sarif, Junit, Page, Trace };

/// Returns the format of the report in this file, or nothing unless ptosim wrote the file.
std::optional<ReportForm> earlier_report_at(const std::filesystem::path& path);
/// Whether the file has contents that are no JSON or XML, so that a C++ kernel might include it.
bool could_be_included(const std::filesystem::path& path);

/// Finds the cases on disk that a file belongs to. It reads each folder once.
class StoredCases {
 public:
  /// Returns the cases that name the file, and the file itself if it is a case. It finds any case in the file's folder
  /// or the one above, and further up only those called case.json.
  std::set<std::filesystem::path> owners_of(const std::filesystem::path& file);
  /// Reads the cases of a folder ahead of their use. The path must be resolved.
  void search(const std::filesystem::path& folder) { owners_in(folder, true); }

 private:
  using Owners = std::multimap<std::string, std::filesystem::path>;  // The cases that own each resolved path.

  const Owners& owners_in(const std::filesystem::path& folder, bool takes_any_name);

  std::map<std::pair<std::string, bool>, Owners> folders_;
};

}  // namespace ptosim::driver
