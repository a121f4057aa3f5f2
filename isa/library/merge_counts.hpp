// How the scalar unit learns the number of entries that a TMRGSORT took from each list, when the merge stops at the
// first list that runs out. The counts pass through tmp, before the merge overwrites it.
#pragma once

#include "isa/library/instruction.hpp"

namespace ptosim::isa::library {

/// Returns the instruction that writes the counts into tmp, or nothing if this merge reports none.
std::optional<Instruction> write_merge_counts(const CoreState& core, Instruction& merge);

/// Returns the instruction that reads the count of one list, after `writer` has written the counts.
Instruction read_merge_count(const CoreState& core, const Instruction& writer, std::size_t list);

}  // namespace ptosim::isa::library
