// What must not outlive a process that a signal ends: drafts, scratch folders and children.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <string>

namespace ptosim::cpp {

/// For as long as it lives, an interrupt removes the file, or the folder with its files, or stops the child
/// and any group that it leads.
class Leftover {
 public:
  explicit Leftover(std::string path) : path_(std::move(path)) { enlist(); }
  explicit Leftover(pid_t child) : child_(child) { enlist(); }
  ~Leftover();
  Leftover(const Leftover&) = delete;
  Leftover& operator=(const Leftover&) = delete;

  /// Makes SIGINT, SIGTERM, SIGHUP and SIGPIPE do that before they end the process. Only for a program of one thread.
  static void clear_on_interrupt();

 private:
  void enlist();
  static void clear_and_die(int signal);

  std::string path_;
  pid_t child_ = 0;
  pid_t owner_ = 0;  // A forked process has a copy of the list.
  Leftover* earlier_ = nullptr;
  Leftover* later_ = nullptr;
};

/// Holds those signals back, for steps that must happen together.
class Uninterrupted {
 public:
  Uninterrupted();
  ~Uninterrupted();
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;

 private:
  sigset_t before_{};
};

}  // namespace ptosim::cpp
