// Writes findings as SARIF, for code-scanning services.
#pragma once

#include <ostream>
#include <span>

#include "traces/summary.hpp"

namespace ptosim::traces {

/// Writes SARIF 2.1.0. A file under `root` is named relative to it, as code-scanning services expect. Accepted findings
/// are only counted, because GitHub ignores suppressions and would open an alert for each.
void write_sarif(std::ostream& out, std::span<const Summary> kernels, std::string_view version,
                 const std::string& root);

}  // namespace ptosim::traces
