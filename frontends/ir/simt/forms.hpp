// The rows of the IR's SIMT ops.
#pragma once

#include "frontends/ir/lowering/lowering.hpp"
#include "isa/simt/ops.hpp"

namespace ptosim::ir {

std::vector<OpForm> simt_launch_forms();
std::vector<OpForm> simt_memory_forms();
/// Returns the forms of the rows in isa/simt.
std::vector<OpForm> simt_value_forms();

/// Lowers a call of a function marked pto.simt_entry, which starts threads.
void lower_simt_call(Lowering& lowering, const FunctionSyntax& callee, const std::vector<Value>& arguments);
/// Lower a thread's load or store of the element at `%base[%offset]`.
void lower_thread_load(Lowering& lowering, bool is_coherent = false);
void lower_thread_store(Lowering& lowering, bool is_coherent = false);
/// Makes the result of a read through a pointer, which depends on what that memory may hold.
Value value_read_through(Lowering& lowering, const Value& pointer, const Type& type);
/// Checks the hint for L2 of a load, or of a store or an atomic. It changes no value.
void verify_l2_hint(Lowering& lowering, bool is_load);

/// Returns the row of an op that only A5 has, and that runs on pipe V.
inline OpForm simt_form(std::string_view name, std::string_view summary, std::string_view syntax,
                        void (*lower)(Lowering&), bool has_effect = false) {
  return {.name = fmt::format("pto.{}", name),
          .summary = summary,
          .syntax = syntax,
          .lower = lower,
          .archs = {isa::Arch::A5},
          .pipes = {isa::Pipe::V},
          .has_effect = has_effect};
}

}  // namespace ptosim::ir
