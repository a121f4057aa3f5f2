// Fibers, which let the scalar code of many cores take turns on one host thread.
#pragma once

#include <functional>
#include <memory>

namespace ptosim::sim {

/// A coroutine: code with a stack of its own, which runs until it suspends itself.
class Fiber {
 public:
  static constexpr std::size_t kStackBytes = 1 << 20;

  /// `body` starts at the first resume(), and must catch every std::exception.
  explicit Fiber(std::function<void()> body);
  /// Unwinds a body that has not ended.
  ~Fiber();
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;

  void resume();
  /// Returns control to the caller of resume(). Only the body may call it.
  void suspend();

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace ptosim::sim
