// Vector scopes while they are lowered, whether the source spells them out or they are inferred as ptoas infers them.
#pragma once

#include "frontends/ir/lowering/lowering.hpp"

namespace ptosim::ir {

/// The op that has made a register. If it touches no memory, another scope that needs the value can run it again.
struct RegisterOrigin {
  const sim::SourceOp* scope = nullptr;
  std::shared_ptr<sim::RegisterOp> op;
  std::optional<Statement> remake;
  std::vector<const RegisterOrigin*> sources;  // Null for a register that a loop or a branch gives.
};

/// A vector scope whose ops are being lowered.
struct VectorScope {
  /// Makes a register of another scope available in this one, and returns whether that is possible.
  bool bring_in(const RegisterOrigin& origin);

  sim::SourceOp& site;
  std::vector<Statement> prologue;  // It makes the registers that have been brought in.
  std::set<const RegisterOrigin*> brought_in;
};

/// Returns how many of the leading ops form a scope: register ops, with the pure scalar ops between them, and the loops
/// and branches that hold nothing else.
std::size_t inferred_scope_length(std::span<const Op> ops);

/// Refuses an op that cannot stand in the scope around it.
void admit_to_scope(Lowering& lowering);

}  // namespace ptosim::ir
