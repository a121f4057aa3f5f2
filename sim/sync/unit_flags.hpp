#pragma once

#include <deque>
#include <map>

#include "sim/api/event.hpp"
#include "sim/api/signal.hpp"

namespace ptosim::sim {

class ScalarUnit;

/// Unit flags hand L0C from the cube unit to the fixpipe and back, a piece at a time. The cube unit has it first.
class UnitFlags {
 public:
  explicit UnitFlags(ScalarUnit& scalar_unit) : scalar_unit_(scalar_unit) {}

  /// Before an op with a phase: holds its pipe until the other has handed the pieces over, which it may do later in
  /// the program.
  void acquire(const Event& event);
  /// After an op with the final phase.
  void hand_over(const Event& event);

 private:
  /// The signal for pieces that an op waits for although their hand-over is yet to be issued.
  struct Promise {
    SignalPtr signal;
    int64_t pieces = 0;
  };
  /// One pipe's turns at one piece.
  struct Turns {
    std::deque<SignalPtr> starts;                  // Of this turn and the later ones that are known.
    std::deque<std::shared_ptr<Promise>> awaited;  // The starts that the other pipe has yet to give.
  };

  Turns& turns_of(int64_t piece, bool of_cube_unit);

  ScalarUnit& scalar_unit_;
  std::map<int64_t, std::array<Turns, 2>> pieces_;
};

}  // namespace ptosim::sim
