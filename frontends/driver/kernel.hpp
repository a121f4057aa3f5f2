// Chooses the functions to launch, and the cores that run them.
#pragma once

#include "frontends/driver/driver.hpp"
#include "frontends/ir/lowering/program.hpp"

namespace ptosim::driver {

using Functions = std::vector<const ir::Function*>;

struct Kernel {
  struct Part {
    const ir::Function* function;
    isa::CoreKind kind;
  };

  std::vector<Part> parts;  // One, or the cube part and then the vector part.
  /// Of the part with the most. The parts of a mixed kernel share their arguments by position.
  std::vector<ir::Function::Parameter> parameters;

  std::vector<std::string> names() const;
  bool any(bool ir::Traits::*trait) const;
  sim::ArgumentMask all(sim::ArgumentMask ir::Traits::*mask) const;
};

/// The first few, for a message.
std::string names_of(const Functions& functions);
/// Those that `entries` names, or else those that the file marks as kernels, or else those that nothing calls.
Functions choose_functions(const ir::Program& program, const std::vector<std::string>& entries);

/// What tells whether two kernels of a file are the halves of a mixed one.
struct KernelOutline {
  std::string name;
  isa::CoreKind kind = isa::CoreKind::Fused;
  bool signals_other_cores = false;
  bool stands_alone = false;  // Its declaration speaks against a launch together with the file's other kernel.
};

/// The positions of the kernels of each launch. Halves that cannot be matched are left in one group.
std::vector<std::vector<std::size_t>> group_into_launches(const std::vector<KernelOutline>& kernels);
/// The functions of each launch that a file holds, or of each that `entries` names.
std::vector<Functions> launches_in(const ir::Program& program, const std::vector<std::string>& entries);

Kernel kernel_of(const Functions& functions, std::optional<KernelKind> kind);
/// With no `entries`, takes the file's only kernel, or its cube and vector pair.
Kernel select_kernel(const ir::Program& program, const std::vector<std::string>& entries,
                     std::optional<KernelKind> kind);

}  // namespace ptosim::driver
