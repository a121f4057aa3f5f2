// Writes outputs, so that no failure leaves half a file. Each must have been added to the FileGuard.
#pragma once

#include <map>

#include "frontends/driver/io/files.hpp"
#include "frontends/support/cleanup_on_signal.hpp"

namespace ptosim::driver {

/// Files that belong together. None takes its place until all are complete, and one that replaces another gets its
/// mode. Whatever fails throws a sim::Error that names the file.
class FileSet {
 public:
  /// Creates the file's folder, and writes a draft there. Whoever may read a program may also run it.
  void add(const std::filesystem::path& path, const Writer& write, bool is_program = false);
  /// In the order in which they were added.
  void commit();

 private:
  struct Draft {
    std::filesystem::path file;
    std::filesystem::path target;
  };

  std::map<std::filesystem::path, TemporaryFiles> folders_;
  std::vector<Draft> drafts_;
};

/// A set of one file.
void write_file(const std::filesystem::path& path, const Writer& write);

/// A device or a pipe is written to, and not replaced.
bool is_stream(const std::filesystem::path& path);

/// These two throw a sim::Error unless a file could be written there. They create no folder, and they clear the drafts
/// of killed runs.
void require_writable(const std::filesystem::path& path);
void require_writable_folder(const std::filesystem::path& folder);

/// Throws a sim::Error if it exists.
void refuse_to_overwrite(const std::filesystem::path& path);

}  // namespace ptosim::driver
