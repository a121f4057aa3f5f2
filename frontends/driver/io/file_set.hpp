// Writes outputs, so that no failure leaves half a file. Each must have been added to the FileGuard.
#pragma once

#include <map>

#include "frontends/driver/io/files.hpp"
#include "frontends/support/cleanup_on_signal.hpp"

namespace ptosim::driver {

/// Output files that belong together. None is moved into place until all are complete, and a file that replaces another
/// keeps the old file's mode. Any failure throws a sim::Error that names the file.
class FileSet {
 public:
  /// Creates the file's folder, and writes a draft there. With `is_program`, whoever may read the file may also run it.
  void add(const std::filesystem::path& path, const Writer& write, bool is_program = false);
  /// Moves the drafts into place, in the order in which they were added.
  void commit();

 private:
  struct Draft {
    std::filesystem::path file;
    std::filesystem::path target;
  };

  std::map<std::filesystem::path, TemporaryFiles> folders_;
  std::vector<Draft> drafts_;
};

/// Writes a single file through a FileSet.
void write_file(const std::filesystem::path& path, const Writer& write);

/// Whether the path is a device or a pipe, which is written to directly and never replaced.
bool is_stream(const std::filesystem::path& path);

/// These two throw a sim::Error unless a file could be written there. They create no folder, and they clear the drafts
/// of killed runs.
void require_writable(const std::filesystem::path& path);
void require_writable_folder(const std::filesystem::path& folder);

/// Throws a sim::Error if the file exists.
void refuse_to_overwrite(const std::filesystem::path& path);

}  // namespace ptosim::driver
