// The scalar loads and stores of UB that stand inside a vector scope. They belong to its stream, where only a mem_bar
// orders them with the vector ones.
#pragma once

#include "frontends/ir/lowering/lowering.hpp"

namespace ptosim::ir {

void lower_load_in_scope(Lowering& lowering, const Value& base);
void lower_store_in_scope(Lowering& lowering, const Value& base, const Value& value);

}  // namespace ptosim::ir
