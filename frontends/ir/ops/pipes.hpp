// Reads the pipe that a synchronisation op names.
#pragma once

#include "frontends/ir/lowering/lowering.hpp"

namespace ptosim::ir {

/// Returns the pipe that an attribute names, either directly, as in PIPE_V, or by a class of ops, as in TLOAD.
isa::Pipe named_pipe(Lowering& lowering, std::string_view attribute);

}  // namespace ptosim::ir
