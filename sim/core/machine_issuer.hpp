// The path that a machine instruction takes from a front end to its pipe or its register.
#pragma once

#include "isa/machine/row.hpp"
#include "sim/core/op_issuer.hpp"
#include "sim/core/tile_overruns.hpp"

namespace ptosim::sim {

/// Issues the machine instructions of one core.
class MachineIssuer {
 public:
  MachineIssuer(CoreContext& core, OpIssuer& ops, Modes& modes, TileOverruns& overruns, isa::Registers& registers)
      : core_(core), ops_(ops), modes_(modes), overruns_(overruns), registers_(registers) {}

  /// Issues an instruction, and returns its value if it has one. `within` is the tile op of the user's library that it
  /// is a part of, if there is one.
  uint64_t issue(const isa::machine::Instruction& instruction, const OpInstance& origin,
                 const LibraryOp* within = nullptr);

 private:
  /// Reports a fault after which the instruction still runs.
  void report(const isa::Fault& fault, const isa::machine::Instruction& instruction, const OpInstance& origin,
              const LibraryOp* within);
  /// Has all that an undecoded instruction may write count as written, so that one fault gives one finding.
  void skip(const isa::machine::Instruction& instruction, const OpInstance& origin, const LibraryOp* within);
  void set_register(const isa::machine::Instruction& instruction, const OpInstance& origin, const LibraryOp* within);
  uint64_t run(const isa::machine::Instruction& instruction, const OpInstance& origin, const LibraryOp* within);

  CoreContext& core_;
  OpIssuer& ops_;
  Modes& modes_;
  TileOverruns& overruns_;
  isa::Registers& registers_;
};

}  // namespace ptosim::sim
