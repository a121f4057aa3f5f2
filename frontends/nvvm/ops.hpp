// The ops that only an NVVM kernel has, from the llvm and nvvm dialects, and the helpers that they share.
#pragma once

#include "frontends/ir/lowering/lowering.hpp"
#include "frontends/nvvm/block.hpp"

namespace ptosim::nvvm {

// NVVM's address spaces.
inline constexpr int64_t kGeneric = 0;
inline constexpr int64_t kGlobal = 1;
inline constexpr int64_t kShared = 3;
inline constexpr int64_t kCluster = 7;

/// The types that a function's parameters may have.
inline constexpr ir::Lowering::Kinds kPassed =
    ir::Lowering::kIntegers | ir::Lowering::Kinds{ir::Type::Kind::Float, ir::Type::Kind::LlvmPointer};

inline int64_t address_space_of(const ir::Type& pointer) { return pointer.shape.front(); }
/// Throws an isa::Fault for an address space that is not supported.
int64_t address_space_of(const ir::Op& global);

inline Thread& thread_of(ir::Frame& frame) { return static_cast<Thread&>(frame.runner); }

std::vector<ir::OpForm> llvm_forms();
std::vector<ir::OpForm> nvvm_forms();

}  // namespace ptosim::nvvm
