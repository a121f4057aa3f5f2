// What a result holds for: the arguments, and the code that they reach.
#pragma once

#include "frontends/driver/launch/arguments.hpp"

namespace ptosim::driver {

/// Its value or its contents, in words.
std::string describe(Arguments& arguments, const Argument& argument);

/// Those that ptosim assumed, or else the others. Random buffers are listed only if their contents mattered.
std::vector<traces::Assumption> list_arguments(Arguments& arguments, bool assumed, bool computed);

/// Marks the blocks that another run entered too.
void add_entered(std::vector<bool>& entered, const std::vector<bool>& others);

}  // namespace ptosim::driver
