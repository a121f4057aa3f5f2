// What pto-isa makes of the on-chip moves TMOV, TEXTRACT and TINSERT, above all for 4-bit elements.
#pragma once

#include "isa/library/instruction.hpp"
#include "isa/library/operands.hpp"

namespace ptosim::isa::library {

/// Completes a TMOV. Out of UB, the library takes each 4-bit element for a byte.
void complete_move(Instruction& move, const DeclaredTiles& declared);

/// Completes a TEXTRACT or a TINSERT, whose position is the origin unless it is given. For 4-bit elements the position
/// counts elements in a tile of fractals, but bytes in a plain tile in UB, or where a single element moves out of UB.
void complete_positioned_move(Instruction& move, const DeclaredTiles& declared);

/// Returns one of the two extractions of TEXTRACT(dst0, dst1, src, ...), which go from rows in UB to NZ fractals.
Instruction extract_as_nz(const CoreState& core, const Tile& dst, const DeclaredTile& src, Scalar row, Scalar col);

}  // namespace ptosim::isa::library
