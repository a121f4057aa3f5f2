// Binds the operands and options of a call to those of an op's row, and issues the instruction.
#pragma once

#include "frontends/cpp/intrinsics/intrinsic.hpp"

namespace ptosim::cpp {

/// One way to call an op. `operands` names the op's operands, or its attributes, in the order of the call. A `?` ends
/// an optional one, and a `#` starts a number among the template arguments. If `operands` is empty, the call has the
/// row's order.
struct Form {
  std::string_view op;
  std::string_view operands = {};
};

/// Binds the first form that the operands suit, and takes the options that its op has attributes for.
isa::Instruction bind_form(Invocation& call, std::span<const Form> forms);
/// Issues an instruction. It is verified first, unless this call site has just passed with the same attributes.
void issue(Invocation& call, const isa::Instruction& instruction);

/// Adjusts a bound instruction before it is issued, usually by a function of isa/library.
using Amend = void (*)(Invocation&, isa::Instruction&);
/// Returns an intrinsic that binds one of these forms and issues it.
Intrinsic row(std::string_view name, std::vector<Form> forms, Amend amend = nullptr);

}  // namespace ptosim::cpp
