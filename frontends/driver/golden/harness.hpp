// Reads a harness, which is the folder that PTOAS's generate_testcase.py makes to test one kernel on a board.
#pragma once

#include "frontends/driver/launch/arguments.hpp"

namespace ptosim::driver {

/// Returns the folder's *_kernel.cpp. Throws a sim::Error unless there is exactly one.
std::filesystem::path harness_kernel(const std::filesystem::path& folder);

/// Returns the launch that the folder's main.cpp, launch.cpp and CMakeLists.txt describe. Its expectations have only
/// the names that outputs.txt lists, and a pointer that the runtime provides has no count.
Case load_harness(const std::filesystem::path& folder, const std::filesystem::path& kernel);

/// Returns a finding, with the size that is needed, for each buffer that the launch overruns. The harness only guesses
/// its sizes.
std::vector<sim::Finding> find_short_buffers(const Case& harness, const Kernel& kernel, sim::Launch launch,
                                             const Arguments& arguments);

}  // namespace ptosim::driver
