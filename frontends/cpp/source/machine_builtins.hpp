// Declares the machine instructions for a C++ kernel, as the device compiler's builtins.
#pragma once

#include <string>

#include "frontends/cpp/source/tokens.hpp"
#include "isa/types/arch.hpp"

namespace ptosim::cpp {

/// Puts declarations from the instructions' rows at the mark in a preprocessed text. They are those that `callers` may
/// call, or all of them if that is null. A builtin of the other architecture compiles, and is refused when it runs.
void declare_machine_builtins(std::string& text, isa::Arch arch, const Tokens* callers);

}  // namespace ptosim::cpp
