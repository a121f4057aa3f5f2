// The part of a chip description that the untimed executor needs.
#pragma once

#include "isa/types/arch.hpp"

namespace ptosim::sim {

/// The facts of a chip that decide results and findings.
struct Hardware {
  isa::Capacities capacities{};
  int cube_cores = 1;
  int vector_cores = 2;
  int64_t reserved_ub_bytes = 0;  // At the end of UB. They exist, but the vendor's toolchain keeps them for itself.

  int cores_of(isa::CoreKind kind) const { return kind == isa::CoreKind::Vector ? vector_cores : cube_cores; }
};

}  // namespace ptosim::sim
