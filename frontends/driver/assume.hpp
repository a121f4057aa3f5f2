// Values for the arguments that nobody gave.
#pragma once

#include "frontends/driver/arguments.hpp"

namespace ptosim::driver {

/// Rehearses the launch with different values of the assumed integers, and keeps those that stay in bounds while
/// they reach the most ops and run each loop a few times.
void choose_assumed_integers(const Kernel& kernel, const sim::Launch& launch, Arguments& arguments);

/// The kernel is not at fault for a bad access that an assumed value may have caused. Such a finding becomes a
/// request for that argument. A race between cores stays one, with a note.
void ask_instead_of_blaming(const Arguments& arguments, std::vector<sim::Finding>& findings);

/// For a front end that cannot tell which arguments an op depends on. Each bad access gets those assumed integers with
/// whose other values it changes.
void find_causes(sim::Launch launch, Arguments& arguments, std::vector<sim::Finding>& findings);

}  // namespace ptosim::driver
