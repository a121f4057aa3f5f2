// Writes a run's timeline as a trace for Perfetto.
#pragma once

#include <ostream>

#include "traces/report.hpp"

namespace ptosim::traces {

/// Writes the Trace Event JSON that ui.perfetto.dev opens: a process for each core, a track for each of its pipes, an
/// arrow from each set to its wait, and counters of bandwidth. The report must have a timeline, which this replays.
void write_perfetto(std::ostream& out, const Report& report);

}  // namespace ptosim::traces
