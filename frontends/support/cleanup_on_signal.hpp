// Cleans up temporary files, scratch folders and child processes, even if ptosim is interrupted or killed.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <filesystem>
#include <list>
#include <string>

namespace ptosim {

/// Registers a path or a child process for cleanup. If a signal interrupts ptosim while this object lives, the handler
/// removes the file, or the folder with its files, or stops the child and any process group that it leads.
class CleanupOnSignal {
 public:
  explicit CleanupOnSignal(std::string path) : path_(std::move(path)) { enlist(); }
  explicit CleanupOnSignal(pid_t child) : child_(child) { enlist(); }
  ~CleanupOnSignal();
  CleanupOnSignal(const CleanupOnSignal&) = delete;
  CleanupOnSignal& operator=(const CleanupOnSignal&) = delete;

  const std::string& path() const { return path_; }

  /// Makes SIGINT, SIGTERM, SIGHUP and SIGPIPE run the registered cleanups before they end the process. Only a
  /// single-threaded program may call it.
  static void clear_on_interrupt();

 private:
  void enlist();
  static void clear_and_die(int signal);

  std::string path_;
  pid_t child_ = 0;
  pid_t owner_ = 0;  // The process that registered this. A forked child inherits the list, and skips such entries.
  CleanupOnSignal* earlier_ = nullptr;
  CleanupOnSignal* later_ = nullptr;
};

/// Names for temporary files and folders inside one folder. Whatever has such a name is removed with this object.
/// A locked file marks the names as in use, so that the next run can clear those of a process that was killed.
class TemporaryFiles {
 public:
  /// Throws a std::system_error if no file can be created in the folder.
  explicit TemporaryFiles(const std::filesystem::path& folder);
  ~TemporaryFiles();
  TemporaryFiles(const TemporaryFiles&) = delete;
  TemporaryFiles& operator=(const TemporaryFiles&) = delete;

  /// Returns an unused path, at which the caller creates a file or a folder.
  std::string new_path();

  /// Removes what this user's killed runs have left in the folder. A process searches each folder only once.
  static void clear_abandoned(const std::filesystem::path& folder);

 private:
  std::string stem_;
  int lock_ = -1;
  std::list<CleanupOnSignal> cleanups_;  // The first entry is the lock file.
};

/// A guard that blocks the interrupting signals while it lives, for steps that must happen together.
class SignalBlocker {
 public:
  SignalBlocker();
  ~SignalBlocker();
  SignalBlocker(const SignalBlocker&) = delete;
  SignalBlocker& operator=(const SignalBlocker&) = delete;

 private:
  sigset_t before_{};
};

}  // namespace ptosim
