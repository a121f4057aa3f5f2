// The rows of the ops that only an NVVM kernel has, and what they share.
#pragma once

#include "frontends/ir/lowering/lowering.hpp"
#include "frontends/nvvm/block.hpp"

namespace ptosim::nvvm {

// Address spaces.
inline constexpr int64_t kGeneric = 0;
inline constexpr int64_t kGlobal = 1;
inline constexpr int64_t kShared = 3;
inline constexpr int64_t kCluster = 7;

inline constexpr ir::Lowering::Kinds kPassed =
    ir::Lowering::kIntegers | ir::Lowering::Kinds{ir::Type::Kind::Float, ir::Type::Kind::LlvmPointer};

inline int64_t address_space_of(const ir::Type& pointer) { return pointer.shape.front(); }
/// These two throw an isa::Fault for what is not supported.
int64_t address_space_of(const ir::Op& global);
int64_t size_in_memory(const ir::Type& type);

inline Thread& thread_of(ir::Frame& frame) { return static_cast<Thread&>(frame.runner); }

std::vector<ir::OpForm> llvm_forms();
std::vector<ir::OpForm> nvvm_forms();

}  // namespace ptosim::nvvm
