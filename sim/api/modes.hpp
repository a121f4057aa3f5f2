// The modes of a launch: what orders its pipes, and which of the legal orders computes its data.
#pragma once

#include "isa/support/enum.hpp"

namespace ptosim::sim {

/// What orders the pipes of a core.
enum class SyncMode : uint8_t {
  AsWritten,  // Only the kernel's own flags and barriers do.
  Auto,       // Data dependencies order each core's pipes as well.
  DryRun,     // Nothing waits and nothing races. The run only shows the control path and the addresses.
};

/// When an operation takes effect, within what the kernel's synchronisation allows.
enum class Schedule : uint8_t {
  Eager,   // As soon as nothing holds its pipe.
  Lazy,    // Only once an operation that must follow it takes effect. The latest goes first.
  Random,  // At a random time between the eager and the lazy one.
};

}  // namespace ptosim::sim

/// A user cannot ask for a dry run, so that mode has no name.
template <>
inline constexpr auto ptosim::isa::kNames<ptosim::sim::SyncMode> = std::array{"as-written", "auto"};
template <>
inline constexpr auto ptosim::isa::kNames<ptosim::sim::Schedule> = std::array{"eager", "lazy", "random"};
