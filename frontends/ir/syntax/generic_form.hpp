// Interprets ops in MLIR's generic form, which lists operands without their roles. The op's OpForm supplies the roles.
#pragma once

#include "frontends/ir/syntax/scanner.hpp"

namespace ptosim::ir {

/// Assigns each operand to its group, and checks that the op has the attributes, regions and successors that its custom
/// syntax requires.
void arrange_generic(Op& op, const Scanner& scanner);

}  // namespace ptosim::ir
