// Repairs a kernel's races by adding flags and barriers to its text.
#pragma once

#include "frontends/driver/explore/explorer.hpp"

namespace ptosim::driver {

struct Fixed {
  std::string text;
  std::vector<traces::Repair> repairs;
  std::vector<std::string> notes;
};

/// `launch` runs the kernel, which is of the program that `text` compiles to.
Fixed fix_races(std::string text, const ir::Program& original, const Kernel& original_kernel, sim::Launch launch,
                Arguments& arguments, Explorer& explorer);

/// The same kernel in a program that has only gained ops.
Kernel twin_of(Kernel kernel, const ir::Program& old_program, const ir::Program& new_program);

}  // namespace ptosim::driver
