// The micro-ops that stand outside vector scopes: moves, matmuls, sorts and the writes of special registers. A raw op
// is one machine instruction. A structured op, such as mte_gm_ub, expands into those that ptoas makes of it.
#pragma once

#include "frontends/ir/syntax/op_forms.hpp"

namespace ptosim::ir::moves {

/// Returns the ops of all the families below.
std::vector<OpForm> forms();

std::vector<OpForm> accumulator_store_forms();
std::vector<OpForm> burst_forms();
std::vector<OpForm> cube_load_forms();
std::vector<OpForm> product_forms();
std::vector<OpForm> raw_forms();
std::vector<OpForm> sort_forms();

inline constexpr isa::EnumSet<isa::Arch> kOnlyA5{isa::Arch::A5};

}  // namespace ptosim::ir::moves
