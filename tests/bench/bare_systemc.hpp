// A baseline for the timing model: what SystemC's events cost with no model around them.
#pragma once

#include <cstdint>

namespace ptosim::bench {

/// Runs one SC_METHOD that does nothing but wake itself a cycle later, this many times.
void run_bare_events(int64_t count);

}  // namespace ptosim::bench
