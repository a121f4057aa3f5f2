// Tells the faults of a kernel from those of the values that ptosim assumed.
#pragma once

#include "frontends/driver/launch/arguments.hpp"

namespace ptosim::driver {

/// Returns the option with which the user can give this argument, such as "--arg v3=VALUE".
std::string option_to_give(const Argument& argument);

/// Turns each bad access that an assumed value may have caused into a request for that argument, since the kernel is
/// not at fault. A race between cores stays a race, and gets a note.
void ask_instead_of_blaming(const Arguments& arguments, std::vector<sim::Finding>& findings);

/// Finds the arguments behind each bad access, for a front end that cannot tell which ones an op depends on. It changes
/// one assumed integer at a time, and counts it as a cause if the finding changes.
void find_causes(sim::Launch launch, Arguments& arguments, std::vector<sim::Finding>& findings);

}  // namespace ptosim::driver
