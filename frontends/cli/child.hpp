// A forked copy of the program, and the messages to and from it.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "frontends/support/cleanup_on_signal.hpp"

namespace ptosim::cli {

class Socket {
 public:
  explicit Socket(int descriptor) : descriptor_(descriptor) {}

  int descriptor() const { return descriptor_; }
  /// If the other side has ended, the next receive() tells.
  void send(std::string_view message) const;
  /// Absent if the other side has ended.
  std::optional<std::string> receive() const;

 private:
  int descriptor_;
};

class Child {
 public:
  /// The child ends when `body` returns, or when this process does. Throws std::system_error.
  explicit Child(const std::function<void(const Socket& parent)>& body);
  ~Child();
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  const Socket& socket() const { return socket_; }
  /// Waits for it, and returns its status as waitpid does.
  int end();
  /// Ends it, after a moment to clear up.
  void stop();

 private:
  Socket socket_{-1};
  pid_t pid_ = 0;
  std::optional<CleanupOnSignal> cleanup_;
};

}  // namespace ptosim::cli
