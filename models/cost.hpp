// Turns the work of an operation into cycles on a given chip.
#pragma once

#include "isa/work.hpp"
#include "models/chip.hpp"

namespace ptosim::models {

/// What an operation costs, in cycles, with the chip to itself and its data in L2.
struct Cost {
  double interval = 0;       // The time until its pipe can start the next operation.
  double startup = 0;        // The further time until it ends. The next operation overlaps this; a barrier does not.
  int64_t instructions = 1;  // How many instructions the scalar unit issues for it.

  double alone() const { return interval + startup; }
};

Cost cost_of(const Chip& chip, const isa::Work& work);

/// Returns the rate of a move on one core, if nothing has to come from HBM.
double bytes_per_cycle(const Chip& chip, const isa::MoveWork& move);
/// Returns the rate of a move for the bytes that miss L2 and come from HBM.
double miss_bytes_per_cycle(const Chip& chip, const isa::MoveWork& move);
/// The least time in which one core could do the work's useful arithmetic.
double cycles_at_peak(const Chip& chip, const isa::Work& work);

}  // namespace ptosim::models
