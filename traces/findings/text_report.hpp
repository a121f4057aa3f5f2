// A report as the text that the command line prints.
#pragma once

#include <ostream>
#include <span>

#include "traces/report.hpp"

namespace ptosim::traces {

/// Whether the text has terminal colours.
enum class Colour : bool { Off, On };

void write_finding(std::ostream& out, const sim::Finding& finding, Colour colour = Colour::Off);

/// Writes the report's findings. If there are too many, it writes the most severe and counts the others.
void write_findings(std::ostream& out, const Report& report, Colour colour = Colour::Off);

void write_text(std::ostream& out, const Report& report, Colour colour = Colour::Off);

/// Writes one line that counts the statuses of a batch.
void write_summary(std::ostream& out, std::span<const Status> statuses);

}  // namespace ptosim::traces
