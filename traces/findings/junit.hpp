// Writes results as JUnit XML, for CI systems.
#pragma once

#include <ostream>
#include <span>

#include "traces/summary.hpp"

namespace ptosim::traces {

/// Writes a test case for each kernel. All text must be valid UTF-8, as text that was read from JSON is.
void write_junit(std::ostream& out, std::span<const Summary> kernels);

}  // namespace ptosim::traces
