// Tells what an existing file is, before an output takes its place. Nothing here counts as reading an input.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>

namespace ptosim::driver {

/// The absolute path without symbolic links, also if the file or the target of a link is missing.
std::filesystem::path resolve(const std::filesystem::path& path);

/// IR, C++ or a header, by its name or by its first lines.
bool is_source(const std::filesystem::path& path);
/// By its name.
bool is_data(const std::filesystem::path& path);
/// A chip's description, by its keys. The cases that name it may lie anywhere.
bool is_chip(const std::filesystem::path& path);

enum class ReportForm : uint8_t { Result, Sarif, Junit, Page, Trace };

/// Absent unless ptosim wrote the file.
std::optional<ReportForm> earlier_report_at(const std::filesystem::path& path);
/// Whether the file has contents that are no JSON or XML, so that a C++ kernel might include it.
bool could_be_included(const std::filesystem::path& path);

/// The cases that lie near files. It reads each folder once.
class StoredCases {
 public:
  /// The cases that the file is, or that name it. It finds any case in the file's folder or the one above, and
  /// a case.json further up too.
  std::set<std::filesystem::path> owners_of(const std::filesystem::path& file);
  /// Reads the cases of a resolved folder now.
  void search(const std::filesystem::path& folder) { owners_in(folder, true); }

 private:
  using Owners = std::multimap<std::string, std::filesystem::path>;  // The cases of each resolved path.

  const Owners& owners_in(const std::filesystem::path& folder, bool takes_any_name);

  std::map<std::pair<std::string, bool>, Owners> folders_;
};

}  // namespace ptosim::driver
