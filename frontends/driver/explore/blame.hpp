// Tells the faults of a kernel from those of the values that ptosim assumed.
#pragma once

#include "frontends/driver/launch/arguments.hpp"

namespace ptosim::driver {

/// Such as "--arg v3=VALUE".
std::string option_to_give(const Argument& argument);

/// The kernel is not at fault for a bad access that an assumed value may have caused. Such a finding becomes a
/// request for that argument. A race between cores stays one, with a note.
void ask_instead_of_blaming(const Arguments& arguments, std::vector<sim::Finding>& findings);

/// For a front end that cannot tell which arguments an op depends on. Each bad access gets those assumed integers with
/// whose other values it changes.
void find_causes(sim::Launch launch, Arguments& arguments, std::vector<sim::Finding>& findings);

}  // namespace ptosim::driver
