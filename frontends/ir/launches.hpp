// Decides which functions of an IR program are kernels, and which kernels are launched together.
#pragma once

#include "frontends/ir/lowering/program.hpp"

namespace ptosim::ir {

using Functions = std::vector<const Function*>;

std::vector<std::string> names_of(const Functions& functions);

/// Returns the kind of core that a function declares, or else the kind that its tiles and sections need.
isa::CoreKind core_kind_of(const Function& function);

/// Returns the functions that `entries` names, or else those that the file marks as kernels, or else the public ones
/// that nothing calls.
Functions choose_functions(const Program& program, const std::vector<std::string>& entries);

/// Groups the file's kernels, or those that `entries` names, into launches.
std::vector<Functions> launches_in(const Program& program, const std::vector<std::string>& entries);

}  // namespace ptosim::ir
