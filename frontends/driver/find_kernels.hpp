// Finds the kernels and the cases under a folder.
#pragma once

#include "frontends/driver/io/request.hpp"

namespace ptosim::driver {

/// Returns the kernels that a path stands for, sorted. A file stands for itself, and a folder for the cases under it
/// and the sources that no case names. Its .mlir files are the sources if NVVM is wanted, or if it has no other source
/// and no case.
std::vector<std::string> find_kernels(const std::string& path, bool wants_nvvm = false);

/// Returns a request for each source in the folder that has kernels which the cases among `found` do not name. The
/// request covers those kernels, and has the architecture, the chip and the compiler flags of the source's cases.
std::vector<Request> kernels_without_case(const std::string& folder, const std::vector<std::string>& found);

}  // namespace ptosim::driver
