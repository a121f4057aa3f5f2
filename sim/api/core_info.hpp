// The identity of a physical core.
#pragma once

#include <string>

#include "isa/types/arch.hpp"

namespace ptosim::sim {

/// A physical core, which runs one block after another.
struct CoreInfo {
  int index = 0;  // Among the launch's cores.
  int rank = 0;
  int cluster = 0;  // Among the launch's too.
  isa::CoreKind kind = isa::CoreKind::Vector;
  std::string name;
};

}  // namespace ptosim::sim
