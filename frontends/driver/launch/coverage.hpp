// Describes what a result holds for: the arguments, and the code that they reach.
#pragma once

#include "frontends/driver/launch/arguments.hpp"

namespace ptosim::driver {

/// Returns an argument's value, or its buffer's contents, in words.
std::string describe(Arguments& arguments, const Argument& argument);

/// Lists the arguments that ptosim assumed or, without `assumed`, the others. A random buffer is listed only if its
/// contents mattered.
std::vector<traces::Assumption> list_arguments(Arguments& arguments, bool assumed, bool computed);

/// Adds the blocks of code that another run entered to `entered`.
void add_entered(std::vector<bool>& entered, const std::vector<bool>& others);

}  // namespace ptosim::driver
