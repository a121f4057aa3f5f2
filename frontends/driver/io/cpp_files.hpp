// Tells which files are C++ sources, and which kernels they hold.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace ptosim::driver {

bool is_cpp_source(const std::filesystem::path& path);

/// Returns the names of the kernels that a C++ file defines. A file that is missing or too large has none.
std::vector<std::string> kernels_defined_in(const std::filesystem::path& path, bool takes_templates);

}  // namespace ptosim::driver
