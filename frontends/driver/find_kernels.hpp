// Finds the kernels and the cases under a folder.
#pragma once

#include "frontends/driver/io/request.hpp"

namespace ptosim::driver {

/// The kernels that a path stands for, sorted: itself, or else the cases under it and the sources that they do not
/// name. The sources are its .mlir files if NVVM is wanted, or if it has no others and no case.
std::vector<std::string> find_kernels(const std::string& path, bool wants_nvvm = false);

/// For each source in the folder of which the cases that were `found` there name only some kernels, a request for the
/// others. It has the architecture, the chip and the compiler's flags of those cases.
std::vector<Request> kernels_without_case(const std::string& folder, const std::vector<std::string>& found);

}  // namespace ptosim::driver
