// The folder that PTOAS's generate_testcase.py makes for one kernel.
#pragma once

#include "frontends/driver/launch/arguments.hpp"

namespace ptosim::driver {

/// Its *_kernel.cpp. Throws a sim::Error unless there is exactly one.
std::filesystem::path harness_kernel(const std::filesystem::path& folder);

/// The launch that its main.cpp, launch.cpp and CMakeLists.txt describe. Its expectations have only the names that
/// outputs.txt lists, and a pointer that the runtime provides has no count.
Case load_harness(const std::filesystem::path& folder, const std::filesystem::path& kernel);

/// The harness guesses its sizes. For each that a launch overruns, a finding with the size that it needs.
std::vector<sim::Finding> find_short_buffers(const Case& harness, const Kernel& kernel, sim::Launch launch,
                                             const Arguments& arguments);

}  // namespace ptosim::driver
