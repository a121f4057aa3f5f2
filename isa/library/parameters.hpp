// How pto-isa's functions take their parameters: the types of scalars, defaults, and numbers that they ignore.
#pragma once

#include "isa/op.hpp"

namespace ptosim::isa::library {

/// Converts each scalar to the type of the library's parameter, as C++ does at the call.
void convert_scalars(Instruction& instruction);

/// Cuts each valid shape that the library does not look at down to its tile. Kernels give any valid shape to a tmp,
/// and along one side of an empty tile.
void clamp_ignored_valid_shapes(Instruction& instruction);

/// Makes a matmul or gemv that names no accumulator to start from add to its dst.
void accumulate_into_dst(Instruction& instruction);

/// Sets the number of rounds of a TRANDOM, which is 10 unless the call gives one.
void set_random_rounds(Instruction& instruction, std::optional<uint64_t> given);

}  // namespace ptosim::isa::library
