// Fingerprints, by which a baseline recognises a finding.
#pragma once

#include "sim/api/finding.hpp"
#include "traces/sources.hpp"

namespace ptosim::traces {

/// Returns a hash of the finding's kind, its severity and the code at its locations, which stays the same when lines
/// move. Users' baselines hold fingerprints, so what goes into one must never change.
std::string fingerprint_of(const sim::Finding& finding, const Sources& sources);
/// Returns the fingerprint that the finding would have with another severity.
std::string fingerprint_of(const sim::Finding& finding, const Sources& sources, sim::Severity severity);

}  // namespace ptosim::traces
