// The history of a signal word in GM, which decides what a wait on the word is ordered after.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "sim/api/signal.hpp"

namespace ptosim::sim {

/// The notifies of one word in GM. A wait is ordered only after the notifies without which it could not have passed:
/// any other may come later on a board, although it has already happened here.
class SignalWord {
 public:
  /// A function that tells whether the wait's test passes for some value from its first argument to its second.
  using CanPass = std::function<bool(int64_t, int64_t)>;

  /// Records a notify that sets the word to `value`, or adds `value` to it. `found` is what the word held before. The
  /// signal must have fired, and its clock must cover `epoch`.
  void notify(int64_t found, int64_t value, bool adds, const SignalPtr& signal, const Epoch& epoch);
  /// Returns the notifies without which a wait could not have passed. The waiting core has the clock `known`, and found
  /// the value `found`, which passes its test.
  std::vector<SignalPtr> needed_by(int64_t found, const Clock& known, const CanPass& can_pass);
  /// Returns the next add of each core beyond those that `known` covers, of which a wait needs at least one. Returns
  /// none if the test can pass with the covered adds alone.
  std::vector<SignalPtr> one_needed_of(const Clock& known, const CanPass& can_pass) const;
  bool is_empty() const { return rounds_of_core_.empty(); }

 private:
  /// One notify that adds to the word.
  struct Add {
    SignalPtr signal;
    Epoch epoch;
    int64_t raised = 0;   // The sum of its core's positive adds in this round, up to and including this one.
    int64_t lowered = 0;  // The corresponding sum of the negative adds.
  };
  /// The life of the word from one notify that sets it to the next. The adds of a round may arrive in any order.
  struct Round {
    int64_t start = 0;
    SignalPtr set;                         // The notify that wrote `start`, or null if none did.
    std::map<int, std::vector<Add>> adds;  // By core.
  };

  /// Returns the first round in which the test can pass, among those that a core with the clock `known` may see.
  const Round& round_for(const Clock& known, const CanPass& can_pass) const;
  /// Starts over if a plain store has changed the word.
  void catch_up(int64_t found);
  /// Returns whether the test can pass in a round without the add `absent`, and so without all adds that follow it.
  static bool passes_without(const Round& round, const Add* absent, const Clock& known, const CanPass& can_pass);

  int64_t value_ = 0;
  std::vector<Round> rounds_{1};
  /// By core, the epoch and the round of each of its notifies.
  std::map<int, std::vector<std::pair<Epoch, std::size_t>>> rounds_of_core_;
};

}  // namespace ptosim::sim
