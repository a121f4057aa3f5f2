// A call of a __global__ function, with its arguments, that is held until its <<<...>>> launches it.
#pragma once

#include <string>
#include <vector>

#include "ptosim/entry.hpp"

namespace ptosim::host {

struct HeldCall {
  /// A parameter, and its value if that is a pointer.
  struct Argument {
    std::string name;
    uint64_t address = 0;
  };

  abi::Global function;
  std::vector<Argument> arguments;
  std::vector<std::byte> closure;  // The values of all the arguments.
  void (*run)(const void* closure, void* device_function);
};

}  // namespace ptosim::host
