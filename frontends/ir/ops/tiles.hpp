#pragma once

#include "frontends/ir/lowering/lowering.hpp"

namespace ptosim::ir {

/// A new tile of this type: it has no address yet, and is valid in full wherever the type has `?`.
isa::Tile blank_tile(Lowering& lowering, const Type& type);

}  // namespace ptosim::ir
