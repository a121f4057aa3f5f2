// What pto-isa makes of the reductions whose shapes differ from their ops' rows.
#pragma once

#include "isa/library/operands.hpp"
#include "isa/op.hpp"

namespace ptosim::isa::library {

/// Completes a TPAIRREDUCESUM. If the types of both tiles leave no gap between rows, A5 takes each tile as one row.
void join_gapless_rows(Instruction& instruction, const DeclaredTiles& declared);

}  // namespace ptosim::isa::library
