// What pto-isa makes of the ops that change the element type: TCVT and TQUANT.
#pragma once

#include "isa/library/operands.hpp"
#include "isa/op.hpp"

namespace ptosim::isa::library {

/// Chooses the saturation of a TCVT that states none. The library wraps where PyTorch does, and saturates elsewhere.
void choose_default_saturation(Instruction& convert);

/// Spaces the rows of a TCVT's 4-bit tiles as the library does: Cols bytes apart, though a row fills only half of them.
void space_int4_rows(Instruction& convert, const DeclaredTiles& declared);

/// The values of pto::MxQuantAlg, with the same numbers.
enum class MxAlgorithm : uint64_t { OcpFp8, NvFp8, OcpFp4, NvFp4, Hif4 };

/// Sets the two attributes of a TQUANT that an algorithm stands for.
void choose_mx_algorithm(Instruction& quantise, MxAlgorithm algorithm);

/// Gives a TQUANT's 4-bit dst the rows of src, if it is declared as one row. Kernels state that row's length in bytes.
void reshape_flat_result(Instruction& quantise);

}  // namespace ptosim::isa::library
