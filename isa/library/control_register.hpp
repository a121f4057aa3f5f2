// Writes to the CTRL register, of which ptosim models only some bits.
#pragma once

#include <bit>

#include "isa/registers.hpp"
#include "isa/support/fault.hpp"

namespace ptosim::isa::library {

inline constexpr uint64_t kModelledControlBits = kCtrlShortensFactors | kCtrlTiesAway;

/// Sets CTRL. Throws a Fault if the value has a bit that ptosim does not model.
inline void set_control(Registers& registers, uint64_t value) {
  const uint64_t unknown = value & ~kModelledControlBits;
  if (unknown != 0) throw lacks("bit {} of the control register", std::countr_zero(unknown));
  registers.control = value;
}

}  // namespace ptosim::isa::library
