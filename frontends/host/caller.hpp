// The place in a host program that has called the runtime.
#pragma once

#include <cstdint>
#include <optional>

#include "sim/api/source_op.hpp"

namespace ptosim::host {

/// Who made a call. Finding a line in the debug information is slow, so that waits until a finding needs it.
struct Caller {
  /// Returns the caller of a function with this return address. In a Python program it takes the interpreter's lock, so
  /// the device's mutex must not be held.
  static Caller at(const void* return_address);

  /// Returns `source`, or else `script`, or else the line of the return address, or else the file that has that code.
  sim::Location location() const;

  const void* return_address = nullptr;
  std::optional<sim::Location> script;  // The innermost line of Python that is not PyTorch's own.
  std::optional<sim::Location> source;  // For a launch, its <<<...>>>.
};

}  // namespace ptosim::host
