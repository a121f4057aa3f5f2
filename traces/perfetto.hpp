#pragma once

#include <ostream>

#include "models/timeline.hpp"

namespace ptosim::traces {

/// Writes the Trace Event JSON that ui.perfetto.dev opens: a process for each core, a track for each of its pipes,
/// and an arrow from each set to its wait. The timeline must have kept its slices.
void write_perfetto(std::ostream& out, const models::Timeline& timeline);

}  // namespace ptosim::traces
