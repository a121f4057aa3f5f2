// The checks that tiles are aligned and lie inside their memories. A tile's type is only an upper bound of what ops
// touch.
#pragma once

#include "isa/op.hpp"
#include "sim/api/finding.hpp"
#include "sim/api/hardware.hpp"

namespace ptosim::sim {

/// Reports a tile that is out of bounds or misaligned, at the op that gives it its address.
void check_address(const isa::Tile& tile, const Hardware& hardware, const OpInstance& origin, FindingLog& findings);

/// Reports the instruction's tiles that are out of bounds or misaligned, and returns the worst of their errors.
std::optional<isa::Fault::Kind> check_tiles(const isa::Instruction& instruction, const Hardware& hardware,
                                            const OpInstance& origin, FindingLog& findings);

}  // namespace ptosim::sim
