// What each command does with one kernel. Each function throws a located sim::Error for bad input.
#pragma once

#include "frontends/driver/request_launcher.hpp"

namespace ptosim::driver {

void check_kernel(const KernelJob& job);
void run_kernel(const KernelJob& job);
void make_goldens(const KernelJob& job);

}  // namespace ptosim::driver
