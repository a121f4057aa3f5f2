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

/// Returns `text` with the flags and barriers that remove its races. `original_kernel` is compiled from `text`, and
/// `launch` runs it.
Fixed fix_races(std::string text, const ir::IrKernel& original_kernel, sim::Launch launch, Arguments& arguments,
                Explorer& explorer);

}  // namespace ptosim::driver
