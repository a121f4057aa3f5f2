// Writes the report page, which shows a run's timeline and findings in a browser.
#pragma once

#include <ostream>

#include "traces/report.hpp"

namespace ptosim::traces {

/// Writes one page that needs no other file. The report must have a timeline, which this replays.
void write_html(std::ostream& out, const Report& report);
/// Writes a page that says only that the last run gave no report.
void write_html_without_run(std::ostream& out);

}  // namespace ptosim::traces
