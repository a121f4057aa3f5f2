// Binds the operands and options of a call to those of an op's row, and issues the instruction.
#pragma once

#include "frontends/cpp/intrinsics/intrinsic.hpp"

namespace ptosim::cpp {

/// Binds the first form that the operands suit, and takes the options that its op has attributes for.
isa::Instruction bind_form(Invocation& call, std::span<const Form> forms);
/// Issues an instruction. It is verified first, unless this call site has just passed with the same attributes.
void issue(Invocation& call, const isa::Instruction& instruction);

/// Adjusts a bound instruction before it is issued, usually by a function of isa/library.
using Amend = void (*)(Invocation&, isa::Instruction&);
/// Returns an intrinsic that binds one of these forms and issues it.
Intrinsic row(std::string_view name, std::vector<Form> forms, Amend amend = nullptr);

}  // namespace ptosim::cpp
