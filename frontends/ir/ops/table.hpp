// The table of every op that PTO IR can name. Each file of this folder gives the rows of one family.
#pragma once

#include "frontends/ir/syntax/op_forms.hpp"

namespace ptosim::ir {

const OpSet& pto_ops();
inline std::span<const OpForm> all_forms() { return pto_ops().forms(); }
inline const OpForm* find_form(std::string_view name) { return pto_ops().find(name); }

std::vector<OpForm> arith_forms();
std::vector<OpForm> branch_forms();
std::vector<OpForm> comm_forms();
std::vector<OpForm> control_forms();
std::vector<OpForm> core_query_forms();
std::vector<OpForm> cross_core_forms();
std::vector<OpForm> debug_forms();
std::vector<OpForm> fifo_open_forms();
std::vector<OpForm> fifo_transfer_forms();
std::vector<OpForm> instruction_forms();
std::vector<OpForm> llvm_forms();
std::vector<OpForm> local_forms();
std::vector<OpForm> machine_forms();
std::vector<OpForm> math_forms();
std::vector<OpForm> memref_forms();
std::vector<OpForm> pointer_forms();
std::vector<OpForm> register_forms();
std::vector<OpForm> sync_forms();
std::vector<OpForm> tile_forms();

}  // namespace ptosim::ir
