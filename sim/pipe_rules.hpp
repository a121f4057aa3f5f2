#pragma once

#include "sim/event.hpp"

namespace ptosim::sim {

/// Whether two conflicting operations, in this order on one pipe of one core, are safe with nothing between them.
bool safe_on_one_pipe(isa::Arch arch, const Event& first, const Event& second);

}  // namespace ptosim::sim
