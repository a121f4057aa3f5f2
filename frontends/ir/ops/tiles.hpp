// Makes a run-time tile from a tile type, for the ops that define tiles.
#pragma once

#include "frontends/ir/lowering/lowering.hpp"

namespace ptosim::ir {

/// Returns a tile of this type. It has no address yet, and is valid in full wherever the type has `?`.
isa::Tile blank_tile(Lowering& lowering, const Type& type);

}  // namespace ptosim::ir
