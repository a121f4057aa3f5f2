// pto-isa's TLOAD into a ConvTile, which may change the format on the way.
#pragma once

#include "isa/library/conv_tile.hpp"
#include "isa/library/instruction.hpp"

namespace ptosim::isa::library {

/// Emits the instructions that load `src`, a tensor in the format `from`, into `dst`. Throws a Fault for a pair of
/// formats that the library does not have.
void load_conv_tile(const CoreState& core, const ConvTile& dst, const Window& src, Format from, const Emit& emit);

}  // namespace ptosim::isa::library
