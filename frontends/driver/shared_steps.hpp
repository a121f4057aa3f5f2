// What ptosim compare and host programs share with the commands that run a kernel.
#pragma once

#include "frontends/driver/compare/stores.hpp"

namespace ptosim::driver {

/// Does the work under a FileGuard of its own, and makes a finding of whatever stops it.
void report_failure(traces::Report& report, const std::function<void()>& work);

/// blame_stores, for the launch of a case. Throws a sim::Error if that does not run.
void blame_in_case(const std::string& path, const std::vector<Suspect>& suspects);

}  // namespace ptosim::driver
