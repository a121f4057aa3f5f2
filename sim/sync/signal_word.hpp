#pragma once

#include <functional>
#include <map>
#include <vector>

#include "sim/api/signal.hpp"

namespace ptosim::sim {

/// The notifies of one word in GM. A wait is ordered only after those without which it could not have passed: any
/// other may come later on a board, although it has already happened here.
class SignalWord {
 public:
  /// Whether the wait's test passes for some value from the first to the second.
  using CanPass = std::function<bool(int64_t, int64_t)>;

  /// `found` is what the word held. The signal has fired, and its clock covers `epoch`.
  void notify(int64_t found, int64_t value, bool adds, const SignalPtr& signal, const Epoch& epoch);
  /// For a core that knows `known`, and finds a value that passes.
  std::vector<SignalPtr> needed_by(int64_t found, const Clock& known, const CanPass& can_pass);
  /// If the test cannot pass with only the adds that the core knows of, each core's next one.
  std::vector<SignalPtr> one_needed_of(const Clock& known, const CanPass& can_pass) const;
  bool is_empty() const { return rounds_of_core_.empty(); }

 private:
  struct Add {
    SignalPtr signal;
    Epoch epoch;
    int64_t raised = 0;  // By this core in this round, with this one.
    int64_t lowered = 0;
  };
  /// From one set to the next. Its adds may arrive in any order.
  struct Round {
    int64_t start = 0;
    SignalPtr set;  // Null if no notify wrote the start.
    std::map<int, std::vector<Add>> adds;
  };

  /// The first in which the test can pass.
  const Round& round_for(const Clock& known, const CanPass& can_pass) const;
  /// Starts over if a plain store has changed the word.
  void catch_up(int64_t found);
  /// Whether the test can pass in an round without one add, and so without all that follow it.
  static bool passes_without(const Round& round, const Add* absent, const Clock& known, const CanPass& can_pass);

  int64_t value_ = 0;
  std::vector<Round> rounds_{1};
  std::map<int, std::vector<std::pair<Epoch, std::size_t>>> rounds_of_core_;  // Of each of its notifies.
};

}  // namespace ptosim::sim
