// ptosim c++, which takes the place of the vendor's compiler for a host program.
#pragma once

#include <string>
#include <vector>

#include "frontends/driver/io/request.hpp"

namespace ptosim::cli {

/// `arguments` are a compiler's: sources, objects, libraries and flags. Returns the exit status.
int run_compiler(const driver::Request& request, const std::vector<std::string>& arguments);

}  // namespace ptosim::cli
