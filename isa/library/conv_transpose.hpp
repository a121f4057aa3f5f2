// pto-isa's TTRANS between two ConvTiles, which changes their format.
#pragma once

#include "isa/library/conv_tile.hpp"
#include "isa/library/instruction.hpp"

namespace ptosim::isa::library {

/// Returns the instruction that rearranges `src` into the format of `dst`. Throws a Fault for a pair of formats that
/// the library does not have.
Instruction transpose_conv_tile(const CoreState& core, const ConvTile& dst, const ConvTile& src, const Tile& tmp);

}  // namespace ptosim::isa::library
