// The entries of A5's register ops in the op manual.
#pragma once

#include <ostream>

namespace ptosim::cli {

void print_register_manual(std::ostream& out);

}  // namespace ptosim::cli
