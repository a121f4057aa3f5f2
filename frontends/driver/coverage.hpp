// What a result holds for: the arguments, and the code that they reach.
#pragma once

#include "frontends/driver/arguments.hpp"

namespace ptosim::driver {

/// Its value or its contents, in words.
std::string describe(Arguments& arguments, const Argument& argument);

/// Those that ptosim assumed, or else the others. Random buffers are listed only if their contents mattered.
std::vector<traces::Assumption> list_arguments(Arguments& arguments, bool assumed, bool computed);

/// The outermost blocks with sync or memory ops that a run skipped.
std::vector<traces::Unreached> list_unreached(const ir::Program& program, const std::vector<bool>& entered);

}  // namespace ptosim::driver
