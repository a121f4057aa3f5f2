#pragma once

#include <functional>
#include <memory>

namespace ptosim::sim {

/// Code with a stack of its own, which runs until it gives way.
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
  /// For the body: goes back to the caller of resume().
  void suspend();

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace ptosim::sim
