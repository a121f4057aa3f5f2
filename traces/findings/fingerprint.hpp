#pragma once

#include "sim/api/finding.hpp"
#include "traces/sources.hpp"

namespace ptosim::traces {

/// Names a finding by its kind, its severity and the code at its locations, so that it keeps its name when lines move.
/// Users' baselines hold these, so what goes into one must never change.
std::string fingerprint_of(const sim::Finding& finding, const Sources& sources);
/// The name that it would have with another severity.
std::string fingerprint_of(const sim::Finding& finding, const Sources& sources, sim::Severity severity);

}  // namespace ptosim::traces
