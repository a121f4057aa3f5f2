// The edits that let the host's compiler build SIMT functions.
#pragma once

#include "frontends/cpp/source/edits.hpp"

namespace ptosim::cpp {

/// Gives each SIMT function the built-in variables that it names, such as threadIdx, and the check of its launch bound.
/// Each of its loops gets a count of trips, by which ptosim tells which lanes run an op together.
void rewrite_simt_functions(const Tokens& tokens, Edits& edits);

/// Moves the variables that are declared __ubuf__ from the stack into UB, if the source has SIMT functions.
void rewrite_ub_variables(const Tokens& tokens, Edits& edits);

}  // namespace ptosim::cpp
