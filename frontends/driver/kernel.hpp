// Chooses the functions to launch, and the cores that run them.
#pragma once

#include "frontends/driver/driver.hpp"
#include "frontends/ir/program.hpp"

namespace ptosim::driver {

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
std::string names_of(const std::vector<const ir::Function*>& functions);
/// Those that `entries` names, or else those that the file marks as kernels, or else those that nothing calls.
std::vector<const ir::Function*> choose_functions(const ir::Program& program, const std::vector<std::string>& entries);

/// With no `entries`, takes the file's only kernel, or its cube and vector pair.
Kernel select_kernel(const ir::Program& program, const std::vector<std::string>& entries,
                     std::optional<KernelKind> kind);

}  // namespace ptosim::driver
