// A forked copy of the program, and the messages to and from it.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "frontends/support/cleanup_on_signal.hpp"

namespace ptosim::cli {

/// One end of the connection between a parent process and its child. It carries whole messages.
class Socket {
 public:
  explicit Socket(int descriptor) : descriptor_(descriptor) {}

  int descriptor() const { return descriptor_; }
  /// Sends a message. If the other process has ended, only the next receive() shows that.
  void send(std::string_view message) const;
  /// Waits for the next message. Returns nothing if the other process has ended.
  std::optional<std::string> receive() const;

 private:
  int descriptor_;
};

/// A forked process that runs one function, and the socket that leads to it.
class Child {
 public:
  /// Forks a child that runs `body`. The child ends when `body` returns, or when this process ends. Throws
  /// std::system_error.
  explicit Child(const std::function<void(const Socket& parent)>& body);
  ~Child();
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  const Socket& socket() const { return socket_; }
  /// Waits for the child to end, and returns its status as waitpid gives it.
  int end();
  /// Kills the child, after giving it a moment to clean up.
  void stop();

 private:
  Socket socket_{-1};
  pid_t pid_ = 0;
  std::optional<CleanupOnSignal> cleanup_;
};

}  // namespace ptosim::cli
