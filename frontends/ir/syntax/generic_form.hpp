// MLIR's generic form lists an op's values without saying what each is for. The op's row tells.
#pragma once

#include "frontends/ir/syntax/scanner.hpp"

namespace ptosim::ir {

/// Gives each value its group, and checks that the op has the parts that its own syntax would have given it.
void arrange_generic(Op& op, const Scanner& scanner);

}  // namespace ptosim::ir
