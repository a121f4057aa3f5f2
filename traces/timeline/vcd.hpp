// Writes a run's timeline as a waveform.
#pragma once

#include <ostream>

#include "traces/report.hpp"

namespace ptosim::traces {

/// Writes the model's SystemC signals as a Value Change Dump. The report must have a timeline, which this replays.
void write_vcd(std::ostream& out, const Report& report);

}  // namespace ptosim::traces
