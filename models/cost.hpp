#pragma once

#include "isa/work.hpp"
#include "models/chip.hpp"

namespace ptosim::models {

/// What an operation costs, in cycles, with the chip to itself and its data in L2.
struct Cost {
  double interval = 0;       // Until its pipe can start the next.
  double startup = 0;        // From then to its end. The next operation overlaps this; a barrier does not.
  int64_t instructions = 1;  // That the scalar unit issues for it.

  double alone() const { return interval + startup; }
};

Cost cost_of(const Chip& chip, const isa::Work& work);

double bytes_per_cycle(const Chip& chip, const isa::MoveWork& move);
/// The same, for the bytes that come from HBM.
double miss_bytes_per_cycle(const Chip& chip, const isa::MoveWork& move);
/// The least time in which one core could do the work's useful arithmetic.
double cycles_at_peak(const Chip& chip, const isa::Work& work);

}  // namespace ptosim::models
