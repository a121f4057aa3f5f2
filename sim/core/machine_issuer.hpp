// The path that a machine instruction takes from a front end to its pipe or its register.
#pragma once

#include "isa/machine/row.hpp"
#include "sim/check/tile_overrun.hpp"
#include "sim/core/op_issuer.hpp"

namespace ptosim::sim {

/// Issues the machine instructions of one core.
class MachineIssuer {
 public:
  MachineIssuer(CoreContext& core, OpIssuer& ops, Modes& modes, isa::Registers& registers)
      : core_(core), ops_(ops), modes_(modes), registers_(registers) {}

  /// Issues an instruction, and returns its value if it has one. `within` is the tile op of the user's library that it
  /// is a part of, if there is one.
  uint64_t issue(const isa::machine::Instruction& instruction, const OpInstance& origin,
                 const LibraryOp* within = nullptr);
  /// Reports a store through a pointer that leaves the tiles of the library's op.
  void check_scalar_store(const isa::Pointer& pointer, int64_t bytes, const OpInstance& origin, const LibraryOp& within);

 private:
  void set_register(const isa::machine::Instruction& instruction, const OpInstance& origin, const LibraryOp* within);
  uint64_t run(const isa::machine::Instruction& instruction, const OpInstance& origin, const LibraryOp* within);
  void check_overruns(const isa::Operation& operation, const OpInstance& origin, const LibraryOp& within);

  CoreContext& core_;
  OpIssuer& ops_;
  Modes& modes_;
  isa::Registers& registers_;
};

}  // namespace ptosim::sim
