// What one run of a vector scope has left behind for its checks.
#pragma once

#include "isa/scope/unit.hpp"
#include "sim/vector/stream.hpp"

namespace ptosim::sim {

/// A stream that has run, with the bytes that its instructions touched and the lanes that they worked on.
struct ScopeRun {
  using Access = isa::scope::Unit::Access;

  /// How much of its sources an instruction used, in the bits of a mask.
  struct Activity {
    uint16_t span = 0;
    bool has_gaps = false;  // Some lane before the last active one is inactive.
  };

  const Stream::Instruction& instruction_of(const Access& access) const {
    return stream.instructions[access.instruction];
  }
  const RegisterOp& op_of(const Access& access) const { return *instruction_of(access).op; }
  bool stores(const Access& access) const { return is_store(*op_of(access).form.traffic); }

  const Stream& stream;
  std::vector<Access>& accesses;  // In program order.
  std::span<const Activity> activities;
  const Event& event;
};

}  // namespace ptosim::sim
