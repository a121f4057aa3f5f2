// The table of what pto-isa makes of each tile op, and the resolving of an instruction with that.
#pragma once

#include "isa/library/rows/row.hpp"
#include "isa/operation.hpp"

namespace ptosim::isa::library {

/// Returns the row of an op's form on an architecture, or null if the library adds nothing that ptosim knows of.
const Row* row_of(const OpDef& op, Arch arch);

/// Throws a Fault for a call that the library does not compile.
void verify_form(const CallForm& call);

/// Does what isa::resolve does, and gives the operation the library's true footprints and its LibraryEffects.
Operation resolve(const Instruction& instruction);

}  // namespace ptosim::isa::library
