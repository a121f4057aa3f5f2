// ptosim c++ and bisheng, which take the place of the vendor's compiler for a host program.
#pragma once

#include <string>
#include <vector>

#include "frontends/driver/io/request.hpp"

namespace ptosim::cli {

/// Compiles or links a host program, and returns the exit status. `arguments` are those of a C++ compiler: sources,
/// objects, libraries and flags.
int run_compiler(const driver::KernelOptions& options, const std::vector<std::string>& arguments);

}  // namespace ptosim::cli
