// The ways in which VMI's loads and stores reach UB. The public vload and vstore pick one of them by their operands and
// attributes, and each legacy op is one. Each function completes the form of an op whose types have been checked.
#pragma once

#include "isa/scope/vmi/row.hpp"

namespace ptosim::isa::scope::vmi::accesses {

/// Neighbouring elements, or the active ones of those.
void contiguous(Binding& binding);
/// The same, but a vector of 1, 2, 4 or 8 lanes counts as one slot for each group, which may need less alignment.
void contiguous_or_slots(Binding& binding);
/// Neighbouring elements, which belong to two vectors in turn.
void interleaved(Binding& binding);
/// Neighbouring elements, each of which is widened with zeros to a lane.
void unpacking(Binding& binding);
/// A row of elements for each group, with a stride between the rows.
void by_rows(Binding& binding);
/// An element for each group, with a stride between them, in every lane of its group.
void broadcasting(Binding& binding);
/// Blocks of 32 bytes, with a stride between them.
void by_blocks(Binding& binding);
/// The active lanes, side by side in UB.
void compacting(Binding& binding);
/// For each active lane, the element that its index names.
void by_indices(Binding& binding);
/// For each block with an active lane, the block at its offset in bytes.
void by_block_offsets(Binding& binding);

}  // namespace ptosim::isa::scope::vmi::accesses
