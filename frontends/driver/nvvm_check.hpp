// A request whose kernel is NVVM.
#pragma once

#include "frontends/driver/source.hpp"

namespace ptosim::driver {

bool is_nvvm(const Request& request, const Source& source);
/// Throws a located sim::Error for bad input.
void check_nvvm(const Request& request, const Source& source, traces::Report& report);

}  // namespace ptosim::driver
