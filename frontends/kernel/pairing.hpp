// Which kernels of a file are the two halves of one mixed kernel.
#pragma once

#include <string>
#include <vector>

#include "isa/types/arch.hpp"
#include "sim/api/finding.hpp"

namespace ptosim {

/// What tells whether two kernels of a file are the halves of a mixed one.
struct KernelOutline {
  std::string name;
  isa::CoreKind kind = isa::CoreKind::Fused;
  bool signals_other_cores = false;
  bool stands_alone = false;  // Its declaration speaks against a launch together with the file's other kernel.
};

/// The positions of the kernels of each launch. Halves that cannot be matched are left in one group.
std::vector<std::vector<std::size_t>> group_into_launches(const std::vector<KernelOutline>& kernels);

/// The first few names, for a message.
std::string first_names(std::vector<std::string> names);

/// The error for functions that are neither one kernel nor the halves of one.
sim::Error too_many_functions(const sim::Location& at, const std::vector<std::string>& names);

}  // namespace ptosim
