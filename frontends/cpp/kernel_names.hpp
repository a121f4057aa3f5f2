// Tells which kernels a C++ source defines, from its text alone. Nothing is preprocessed, built or run.
#pragma once

#include <string>
#include <vector>

namespace ptosim::cpp {

/// Returns the names of the kernels, as opposed to helpers and host code.
std::vector<std::string> kernels_defined_in(std::string text, bool takes_templates);

}  // namespace ptosim::cpp
