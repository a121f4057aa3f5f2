#pragma once

#include <filesystem>
#include <functional>
#include <ostream>
#include <span>
#include <string>
#include <vector>

#include "frontends/cpp/source/leftover.hpp"
#include "sim/finding.hpp"
#include "sim/limits.hpp"
#include "traces/sources.hpp"

namespace ptosim::driver {

/// The limit on text that is no kernel, such as a case or a chip.
inline constexpr int64_t kMaxTextBytes = int64_t{64} << 20;

template <typename... Args>
sim::Error bad_input(sim::Location at, fmt::format_string<Args...> format, Args&&... args) {
  return {sim::FindingKind::InvalidInput, std::move(at), fmt::format(format, std::forward<Args>(args)...)};
}

/// In lower case, with its dot.
std::string extension_of(const std::filesystem::path& path);

bool is_there(const std::filesystem::path& path);
/// False if either is missing.
bool is_same_file(const std::filesystem::path& a, const std::filesystem::path& b);

/// These throw a sim::Error that stands at `named_at`, the place that names the file.
int64_t size_of_file(const std::filesystem::path& path, const sim::Location& named_at);
void read_into(std::span<std::byte> bytes, const std::filesystem::path& path, int64_t offset,
               const sim::Location& named_at);
std::string read_part(const std::filesystem::path& path, int64_t offset, int64_t bytes, const sim::Location& named_at);
std::string read_text(const std::filesystem::path& path, const sim::Location& named_at);
void require_within_file_limit(int64_t bytes, const sim::Limits& limits, const sim::Location& named_at);

/// Adds the location's file, if it is not there yet and can be read.
void read_source(traces::Sources& sources, const sim::Location& location);

using Writer = std::function<void(std::ostream&)>;

/// Files that belong together. None takes its place until all are complete.
class FileSet {
 public:
  FileSet() = default;
  /// Removes the drafts that were not committed.
  ~FileSet();
  FileSet(const FileSet&) = delete;
  FileSet& operator=(const FileSet&) = delete;

  /// Creates the file's folder, and writes a draft there.
  void add(const std::filesystem::path& path, const Writer& write);
  /// In the order in which they were added.
  void commit();

 private:
  struct Draft {
    std::filesystem::path file;
    std::filesystem::path target;
    std::unique_ptr<cpp::Leftover> leftover = std::make_unique<cpp::Leftover>(file);
  };

  std::vector<Draft> drafts_;
};

/// A set of one file.
void write_file(const std::filesystem::path& path, const Writer& write);

/// Throws a sim::Error if it exists.
void refuse_to_overwrite(const std::filesystem::path& path);

}  // namespace ptosim::driver
