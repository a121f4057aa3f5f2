// Turns the device compiler's C++ into the host compiler's. Every token stays on its line.
#pragma once

#include <functional>

#include "frontends/cpp/source/declarations.hpp"

namespace ptosim::cpp {

/// With `keeps_globals`, the linker must keep each __global__ function, for the host to look up.
std::string rewrite_for_device(const Tokens& tokens, const Declarations& declarations, bool keeps_globals);

/// Each __global__ function only holds its call for the launch, on the builds that `kinds_of` has a bit for.
std::string rewrite_for_host(const Tokens& tokens, const Declarations& declarations,
                             const std::function<int(const Declaration&)>& kinds_of);

/// As a string literal.
std::string quoted(std::string_view text);

}  // namespace ptosim::cpp
