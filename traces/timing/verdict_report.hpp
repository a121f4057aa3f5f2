// The timing of a run and the verdict on it, for a terminal and as JSON. The report must have a timeline.
#pragma once

#include "traces/json.hpp"
#include "traces/report.hpp"

namespace ptosim::traces {

void write_verdict(std::ostream& out, const Report& report);
/// Returns the timing fields of a kernel's JSON result.
Json verdict_json(const Report& report);

}  // namespace ptosim::traces
