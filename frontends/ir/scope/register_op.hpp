// Turns an op of VPTO or VMI, once its form is known, into the statement that records it in its vector scope.
#pragma once

#include "frontends/ir/lowering/lowering.hpp"
#include "isa/scope/form.hpp"

namespace ptosim::ir {

/// Returns a type as register ops see it. Fails the op for one that they cannot take, such as a pointer into GM.
isa::scope::Type scope_type_of(Lowering& lowering, const Type& type);

/// Emits an op, and returns its results, which have no names yet. The registers among `operands` are the form's
/// sources, and the others its scalars. A result that is no register is what Form::advance returns.
std::vector<Value> emit_register_op(Lowering& lowering, isa::scope::Form form, const std::vector<Value>& operands,
                                    const std::vector<Type>& result_types);

}  // namespace ptosim::ir
