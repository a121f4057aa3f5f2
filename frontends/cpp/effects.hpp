// The places in a kernel's source that synchronise or touch memory, as far as its tokens tell.
#pragma once

#include "frontends/cpp/source/declarations.hpp"

namespace ptosim::cpp {

/// A call of an intrinsic, a store through a pointer to GM or UB, or a call of one of the user's functions.
struct Effect {
  sim::Location location;
  int last_line = 0;
  std::string op;                    // As a site calls it, without any namespace. Empty for a call of the user's.
  std::vector<std::size_t> callees;  // For a call of the user's, the positions of the functions with that name.
};

/// The effects of an entry, in the order of its source, and then those of each function or class that it leads to.
using Effects = std::vector<std::vector<Effect>>;

Effects effects_of(const Declaration& entry, const Declarations& declarations, const Tokens& tokens);

}  // namespace ptosim::cpp
