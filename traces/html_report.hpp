#pragma once

#include <ostream>

#include "traces/report.hpp"

namespace ptosim::traces {

/// Writes one page that needs no other file. The report must have a timeline, which this replays.
void write_html(std::ostream& out, const Report& report);

}  // namespace ptosim::traces
