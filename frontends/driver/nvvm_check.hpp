// Checks a request whose kernel is in MLIR's NVVM dialect instead of PTO.
#pragma once

#include "frontends/driver/results_of_file.hpp"
#include "frontends/driver/source.hpp"

namespace ptosim::driver {

bool is_nvvm(const Request& request, const Source& source);
/// Checks or verifies the NVVM kernels of a source. Throws a located sim::Error for bad input.
void check_nvvm(const Request& request, const Source& source, bool takes_each_kernel, ResultsOfFile& results);

}  // namespace ptosim::driver
