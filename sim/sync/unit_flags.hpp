// Unit flags, by which M and FIX take turns with L0C without ordinary flags.
#pragma once

#include <deque>
#include <map>

#include "sim/api/event.hpp"
#include "sim/api/signal.hpp"

namespace ptosim::sim {

class ScalarUnit;

/// The unit flags of one core. They hand L0C from the cube unit (M) to the fixpipe and back, a piece of 512 bytes at a
/// time. The cube unit has each piece first.
class UnitFlags {
 public:
  explicit UnitFlags(ScalarUnit& scalar_unit) : scalar_unit_(scalar_unit) {}

  /// Holds the event's pipe until the other pipe has handed over the pieces that the event touches, which it may do
  /// later in the program. Call it before an op that has a phase.
  void acquire(const Event& event);
  /// Gives the pieces that the event touches to the other pipe. Call it after an op with the final phase.
  void hand_over(const Event& event);

 private:
  /// The signal for pieces that an op waits for although their hand-over is yet to be issued.
  struct Promise {
    SignalPtr signal;
    int64_t pieces = 0;
  };
  /// One pipe's turns at one piece.
  struct Turns {
    std::deque<SignalPtr> starts;                  // The signals that start this turn and the later known ones.
    std::deque<std::shared_ptr<Promise>> awaited;  // The starts that the other pipe has yet to give.
  };

  Turns& turns_of(int64_t piece, bool of_cube_unit);

  ScalarUnit& scalar_unit_;
  std::map<int64_t, std::array<Turns, 2>> pieces_;
};

}  // namespace ptosim::sim
