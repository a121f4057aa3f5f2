// The tile ops that stand for A5's stores of a vector register, in the two cases that ptosim models.
#pragma once

#include "isa/library/instruction.hpp"

namespace ptosim::isa::library {

/// Returns the fill that A5 makes when it stores `bytes` bytes of a vector register with `value` in every lane.
Instruction store_uniform_register(const CoreState& core, const Pointer& dst, const Scalar& value, int64_t bytes);

/// Returns the copy that A5 makes when it loads a vector register from any address in UB and stores it unchanged.
Instruction copy_through_register(const CoreState& core, const Pointer& dst, const Pointer& src, int64_t bytes);

}  // namespace ptosim::isa::library
