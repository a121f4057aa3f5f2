// Repairs the races of a kernel by adding flags and barriers to its text.
#pragma once

#include "frontends/driver/explore/explorer.hpp"
#include "frontends/ir/ir_kernel.hpp"

namespace ptosim::driver {

/// The text of a repaired kernel, and what was added to it.
struct Fixed {
  std::string text;
  std::vector<traces::Repair> repairs;
  std::vector<std::string> notes;
};

/// `launch` runs the kernel, which comes from the program that `text` compiles to.
Fixed fix_races(std::string text, const ir::IrKernel& original_kernel, sim::Launch launch, Arguments& arguments,
                Explorer& explorer);

}  // namespace ptosim::driver
