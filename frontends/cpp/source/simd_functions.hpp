// Rewrites what only the device compiler knows about code for A5's vector registers.
#pragma once

#include "frontends/cpp/source/edits.hpp"

namespace ptosim::cpp {

/// Makes the body of each __simd_vf__ function a vector scope. If the source makes address registers, it also counts
/// the trips of the device's `for` loops.
void rewrite_simd_functions(const Tokens& tokens, Edits& edits);

}  // namespace ptosim::cpp
