// Finds the device functions whose bodies the host's pass leaves out, as the vendor's compiler does. Such a body may
// use names that only the device's passes declare.
#pragma once

#include "frontends/cpp/source/declarations.hpp"

namespace ptosim::cpp {

/// The definition of a function, a member function or a lambda that is marked for the device.
struct DeviceFunction {
  std::string_view name;
  Range range;
  Range body;
  std::optional<std::size_t> constexpr_at;  // The position of that keyword.
  bool is_inline = false;
};

/// Returns each definition that is marked for the device, in or outside a class.
std::vector<DeviceFunction> device_functions(const Tokens& tokens);

/// Returns the device functions that the host's code does not need. It needs those that are also marked `__host__`, and
/// those whose value or deduced type it may use while it is compiled.
std::vector<DeviceFunction> functions_unused_by_host(const Tokens& tokens);

}  // namespace ptosim::cpp
