// Turns whatever stops the work on a request into a finding of its report.
#pragma once

#include <functional>

#include "traces/report.hpp"

namespace ptosim::driver {

/// Returns the report on a file that could not be run.
traces::Report failure(const std::string& path, const std::string& cause);

/// Does the work under a FileGuard of its own, and adds any failure to the report as a finding.
void report_failure(traces::Report& report, const std::function<void()>& work);

}  // namespace ptosim::driver
