// Shows the register ops of a vector scope to the launch's probes, as if each were a tile op on one row.
#pragma once

#include "sim/api/probe.hpp"
#include "sim/vector/scope_run.hpp"

namespace ptosim::sim {

/// One instruction that has just been computed, and where its operands lie.
struct ComputedRegisterOp {
  const isa::scope::Call& call;
  const Event& event;  // It stands at the op's own site, and has the bytes of UB that the op touched.
  std::byte* register_file;
  std::byte* ub;
};

void show_to_probes(const ComputedRegisterOp& computed, std::span<Probe* const> probes);

}  // namespace ptosim::sim
