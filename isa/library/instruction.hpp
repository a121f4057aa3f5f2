// Builds and checks instructions in the dialect of pto-isa, the vendor's C++ library.
// This folder holds what that library makes of an op, beyond the op's row in isa/ops.
#pragma once

#include <functional>

#include "isa/op.hpp"
#include "isa/registers.hpp"

namespace ptosim::isa::library {

/// The core that calls the library. Its architecture, its kind and its registers can all change what a call does.
struct CoreState {
  Arch arch;
  CoreKind kind;
  Registers& registers;
};

/// Takes the instructions of an expansion one at a time, so that each is issued before a later one can fault.
using Emit = std::function<void(const Instruction&)>;

/// Returns an instruction of this row, with every attribute at its default.
Instruction make_instruction(const CoreState& core, const OpDef& op, std::initializer_list<Operand> operands = {});
/// Does the same for the first form of the op with this name.
Instruction make_instruction(const CoreState& core, std::string_view op, std::initializer_list<Operand> operands);

/// Returns the operand with this name, or null if the instruction has no tile there.
Tile* tile_named(Instruction& instruction, std::string_view name);

/// Throws a Fault for anything wrong with the instruction's types and attributes. As for IR, valid shapes and the
/// values of scalars are left for the run to check.
void verify_types(const Instruction& instruction);

}  // namespace ptosim::isa::library
