// The files of a device's options: what its launches read, and the reports on all of them together.
#pragma once

#include "frontends/cli/device_options.hpp"
#include "frontends/driver/io/launch_tally.hpp"
#include "frontends/driver/session.hpp"

namespace ptosim::cli {

// Each of these throws a sim::Error for a file that cannot be read or may not be written.

/// Loads the baseline and finds pto-isa for the options, and returns a session on the chip that they name.
driver::Session open_session(DeviceOptions& options);
/// Checks that the reports can be written, and marks those of an earlier run as outdated. `program` is what launches.
void withdraw_reports(const DeviceOptions& options, const std::string& program);
void write_reports(const DeviceOptions& options, const std::string& program, const driver::LaunchTally& tally);

}  // namespace ptosim::cli
