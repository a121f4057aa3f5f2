// Rewrites C++ for the vendor's device compiler into C++ that the host's compiler accepts. Every token stays on its
// line.
#pragma once

#include <functional>

#include "frontends/cpp/source/declarations.hpp"

namespace ptosim::cpp {

/// Returns the source to compile for a core. With `keeps_globals`, the linker must keep each __global__ function, for
/// the host to look up. `runs_library` says that the source is built on the user's own pto-isa.
std::string rewrite_for_device(const Tokens& tokens, const Declarations& declarations, bool keeps_globals,
                               bool runs_library);

/// Returns the source to compile for the host. Each __global__ function becomes a stub that saves its call for the
/// launch. `kinds_of` gives a bit for each kind of core that the function runs on.
std::string rewrite_for_host(const Tokens& tokens, const Declarations& declarations,
                             const std::function<int(const Declaration&)>& kinds_of);

/// Returns the text as a C++ string literal.
std::string quoted(std::string_view text);

}  // namespace ptosim::cpp
