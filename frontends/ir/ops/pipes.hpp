#pragma once

#include "frontends/ir/lowering/lowering.hpp"

namespace ptosim::ir {

/// The pipe that an attribute names, as a pipe or by the class of ops that it runs.
isa::Pipe named_pipe(Lowering& lowering, std::string_view attribute);

}  // namespace ptosim::ir
