// What must not outlive its process: drafts, scratch folders and children.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <filesystem>
#include <list>
#include <string>

namespace ptosim {

/// For as long as it lives, an interrupt removes the file, or the folder with its files, or stops the child
/// and any group that it leads.
class CleanupOnSignal {
 public:
  explicit CleanupOnSignal(std::string path) : path_(std::move(path)) { enlist(); }
  explicit CleanupOnSignal(pid_t child) : child_(child) { enlist(); }
  ~CleanupOnSignal();
  CleanupOnSignal(const CleanupOnSignal&) = delete;
  CleanupOnSignal& operator=(const CleanupOnSignal&) = delete;

  const std::string& path() const { return path_; }

  /// Makes SIGINT, SIGTERM, SIGHUP and SIGPIPE do that before they end the process. Only for a program of one thread.
  static void clear_on_interrupt();

 private:
  void enlist();
  static void clear_and_die(int signal);

  std::string path_;
  pid_t child_ = 0;
  pid_t owner_ = 0;  // A forked process has a copy of the list.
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

  /// The caller creates the file or the folder.
  std::string new_path();

  /// Removes what this user's killed runs have left in the folder. A process searches each folder only once.
  static void clear_abandoned(const std::filesystem::path& folder);

 private:
  std::string stem_;
  int lock_ = -1;
  std::list<CleanupOnSignal> cleanups_;  // The lock's file comes first.
};

/// Holds the signals of an interrupt back, for steps that must happen together.
class Uninterrupted {
 public:
  Uninterrupted();
  ~Uninterrupted();
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;

 private:
  sigset_t before_{};
};

}  // namespace ptosim
