// The layouts that A3 gives to tiles in L0. A unit takes the pitch of a matrix from the numbers in its instruction, and
// not from a tile's type.
#pragma once

#include "isa/op.hpp"

namespace ptosim::isa {

/// Returns the rows and columns that a move from L1 into L0A or L0B takes at a time. A transposing move takes squares.
Rect unit_of_l0_load(const Instruction& move);
/// Returns the rows and columns that such a move writes, from which their pitch follows.
Rect shape_of_l0_load(const Instruction& move);
/// Returns the rows and columns for which the cube unit lays out one operand of a product of this size.
Rect shape_in_product(const Instruction& product, std::size_t operand, const Rect& size);
/// Returns a tile's valid shape, rounded up to whole fractals.
Rect valid_fractals(const Tile& tile);
/// Returns the tile with the pitch of a matrix of this shape.
Tile laid_out_as(Tile tile, const Rect& shape);

}  // namespace ptosim::isa
