#pragma once

#include <ostream>
#include <span>

#include "traces/summary.hpp"

namespace ptosim::traces {

/// JUnit XML, with a test case for each kernel. All text must be valid UTF-8, as that from JSON is.
void write_junit(std::ostream& out, std::span<const Summary> kernels);

}  // namespace ptosim::traces
