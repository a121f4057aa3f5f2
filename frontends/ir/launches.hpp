// Which functions of an IR program are its kernels, and which of those are launched together.
#pragma once

#include "frontends/ir/lowering/program.hpp"

namespace ptosim::ir {

using Functions = std::vector<const Function*>;

std::vector<std::string> names_of(const Functions& functions);

/// The kind of core that a function declares, or else the kind that its tiles and sections need.
isa::CoreKind core_kind_of(const Function& function);

/// Those that `entries` names, or else those that the file marks as kernels, or else those that nothing calls.
Functions choose_functions(const Program& program, const std::vector<std::string>& entries);

/// The functions of each launch that a file holds, or of each that `entries` names.
std::vector<Functions> launches_in(const Program& program, const std::vector<std::string>& entries);

}  // namespace ptosim::ir
