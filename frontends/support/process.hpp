// Runs other programs, such as the C++ compiler, and provides scratch files for them.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "frontends/support/cleanup_on_signal.hpp"

namespace ptosim {

/// A private temporary folder, which is removed with its contents. It must outlive the processes that write there.
class ScratchFolder {
 public:
  ScratchFolder();

  std::string new_path(std::string_view extension);
  /// Writes a new file in the folder, and returns its path.
  std::string write(std::string_view extension, std::string_view contents);
  /// Throws a std::system_error if the disk is full, as write() does.
  void require_room();

 private:
  std::optional<TemporaryFiles> temporary_;
  std::filesystem::path folder_;
  int files_ = 0;
};

/// A child process whose output goes to a log file. The constructor starts it, without a shell, or throws a
/// std::system_error. The destructor waits for it.
class Process {
 public:
  Process(const std::vector<std::string>& command, ScratchFolder& scratch);
  ~Process() { succeeds(); }
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  /// Waits for the process to end, and returns whether its exit status is 0.
  bool succeeds();
  /// Returns what the process wrote to stdout and stderr.
  std::string output() const;

 private:
  std::string log_;
  pid_t pid_ = 0;
  std::optional<CleanupOnSignal> cleanup_;
  int status_ = -1;
};

std::string contents_of(const std::filesystem::path& path);
/// Creates an empty file with this mode, less the umask. Throws a std::system_error, also if the name is taken.
void create_file(const std::filesystem::path& path, mode_t mode);

}  // namespace ptosim
