// The ops that pto-isa compiles for the cube core only. On a vector core they do nothing, and mixed kernels count on
// that by calling them with no guard.
#pragma once

#include "isa/library/instruction.hpp"

namespace ptosim::isa::library {

/// Whether this core leaves out a load of a matrix or a ConvTile into L1. A5's vector cores do.
inline bool skips_l1_loads(const CoreState& core) { return core.arch == Arch::A5 && core.kind == CoreKind::Vector; }

/// Whether this core leaves out this TFILLPAD. A5's vector cores do not pad L1.
inline bool skips_padding(const CoreState& core, const Instruction& pad) {
  return skips_l1_loads(core) && pad.space(kDst) == Space::Mat;
}

/// Whether this core leaves out this MGATHER. No vector core gathers into L1.
inline bool skips_gather(const CoreState& core, const Instruction& gather) {
  return core.kind == CoreKind::Vector && gather.space(kDst) == Space::Mat;
}

}  // namespace ptosim::isa::library
