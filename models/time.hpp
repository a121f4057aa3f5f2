// Conversions between cycles and SystemC time, of which one unit is one cycle. Nothing ticks: a process sleeps until
// its next deadline.
#pragma once

#include <systemc>

#include "models/chip.hpp"

namespace ptosim::models {

inline Cycles now() { return static_cast<Cycles>(sc_core::sc_time_stamp().value()); }
inline sc_core::sc_time duration(Cycles cycles) { return sc_core::sc_time::from_value(cycles); }
inline sc_core::sc_time until(Cycles time) { return duration(std::max<Cycles>(time - now(), 0)); }

}  // namespace ptosim::models
