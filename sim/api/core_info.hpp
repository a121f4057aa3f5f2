// The identity of a physical core.
#pragma once

#include <string>

#include "isa/types/arch.hpp"

namespace ptosim::sim {

/// A physical core, which runs one block after another.
struct CoreInfo {
  int index = 0;  // Its number among all the cores of the launch.
  int rank = 0;
  int cluster = 0;  // The number of the cube core that it is or belongs to, counted over all ranks.
  isa::CoreKind kind = isa::CoreKind::Vector;
  std::string name;
  int number = 0;  // Among the cores of its kind in its device.
};

}  // namespace ptosim::sim
