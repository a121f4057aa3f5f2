// Finds a kernel's effects, which are the places in its source that synchronise or touch memory, from its tokens alone.
#pragma once

#include "frontends/cpp/source/declarations.hpp"

namespace ptosim::cpp {

/// A call of an intrinsic, a store through a pointer to GM or UB, or a call of one of the user's functions.
struct Effect {
  sim::Location location;
  int last_line = 0;
  /// The op's name as in SourceOp::op, without any namespace. It is empty for a call of a user's function.
  std::string op;
  /// For a call of a user's function, the positions in Effects of the functions with that name.
  std::vector<std::size_t> callees;
};

/// The effects of an entry, in the order of its source, and then those of each function or class that it leads to.
using Effects = std::vector<std::vector<Effect>>;

Effects effects_of(const Declaration& entry, const Declarations& declarations, const Tokens& tokens);

}  // namespace ptosim::cpp
