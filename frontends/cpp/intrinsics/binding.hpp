// From the operands and options of a call to an instruction of isa.
#pragma once

#include "frontends/cpp/intrinsics/intrinsic.hpp"

namespace ptosim::cpp {

/// One way to call an op. `operands` names the op's operands, or its attributes, in the order of the call. A `?` ends
/// an optional one, and a `#` starts a number among the template arguments. If empty, they are in the row's order.
struct Form {
  std::string_view op;
  std::string_view operands = {};
};

/// Binds the first form that the operands suit, and takes the options that its op has attributes for.
isa::Instruction bind_form(Invocation& call, std::span<const Form> forms);
/// Verifies it, unless this place has done so already, and issues it.
void issue(Invocation& call, const isa::Instruction& instruction);
/// For an instruction that ptosim has put together itself.
isa::Instruction library_instruction(const Invocation& call, std::string_view op,
                                     std::initializer_list<isa::Operand> operands);

/// Completes a bound instruction with what the library leaves unsaid.
using Amend = void (*)(Invocation&, isa::Instruction&);
/// An intrinsic that binds one of these forms and issues it.
Intrinsic row(std::string_view name, std::vector<Form> forms, Amend amend = nullptr);

}  // namespace ptosim::cpp
