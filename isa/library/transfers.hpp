// How pto-isa's TLOAD and TSTORE walk a GlobalTensor. Each function takes the format of that tensor.
#pragma once

#include "isa/library/format.hpp"
#include "isa/library/instruction.hpp"

namespace ptosim::isa::library {

/// Gives a TLOAD the window that the library really reads, or empties it if this core leaves it out.
void complete_load(const CoreState& core, Instruction& load, Format format);

/// Gives a TSTORE the window that the library really writes.
void complete_store(Instruction& store, Format format);
/// Makes a store add to GM if the kernel has turned that on for the core.
void apply_atomic_mode(const CoreState& core, Instruction& store);

/// Does only the part of that for an accumulator that is stored as an image, in which each of its rows is a pixel.
void complete_image_store(Instruction& store, Format format);

}  // namespace ptosim::isa::library
