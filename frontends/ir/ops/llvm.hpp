// What PTO's and NVVM's files have in common of the llvm dialect.
#pragma once

#include "frontends/ir/lowering/lowering.hpp"

namespace ptosim::ir {

/// Returns the ops that mean the same in both.
std::vector<OpForm> common_llvm_forms();

/// Accepts and ignores the attributes that only tell the optimiser what it may assume.
void ignore_llvm_hints(Lowering& lowering);
/// Throws an isa::Fault for a type that memory cannot hold.
int64_t size_in_memory(const Type& type);
/// Verifies a load or a store, and returns the alignment that it needs. That may be less than its size, in which case
/// the compiler splits the access.
int64_t verify_llvm_access(Lowering& lowering, const Type& type);

inline constexpr std::string_view kLlvmLoadSyntax =
    "(? @volatile ?) %base (? invariant ?) (? invariant_group ?) {} : !base -> !";
inline constexpr std::string_view kLlvmStoreSyntax =
    "(? @volatile ?) %value , %base (? invariant_group ?) {} : !value , !base";

}  // namespace ptosim::ir
