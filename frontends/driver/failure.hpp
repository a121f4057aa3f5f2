// Turns whatever stops the work on a request into a finding of its report.
#pragma once

#include <functional>

#include "traces/report.hpp"

namespace ptosim::driver {

/// Does the work under a FileGuard of its own, and adds any failure to the report as a finding.
void report_failure(traces::Report& report, const std::function<void()>& work);

}  // namespace ptosim::driver
