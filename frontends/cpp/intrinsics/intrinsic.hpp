// What each function of the kernel headers does. An intrinsic is one row, and most rows only name an op of isa.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "frontends/cpp/intrinsics/invocation.hpp"

namespace ptosim::cpp {

struct Intrinsic {
  std::string_view name;
  /// Returns the intrinsic's value, if it has one.
  std::function<uint64_t(Invocation&)> run;
  bool only_looks = false;  // A loop of such calls may be waiting for another core.
};

std::vector<Intrinsic> address_intrinsics();
std::vector<Intrinsic> comm_intrinsics();
std::vector<Intrinsic> control_intrinsics();
/// These take the place of the others where an operand is a ConvTile.
std::vector<Intrinsic> convolution_intrinsics();
std::vector<Intrinsic> fifo_intrinsics();
std::vector<Intrinsic> layout_intrinsics();
std::vector<Intrinsic> move_intrinsics();
std::vector<Intrinsic> raw_intrinsics();
std::vector<Intrinsic> vector_intrinsics();

/// For a row whose function gives no value.
template <typename Function>
std::function<uint64_t(Invocation&)> action(Function function) {
  return [function](Invocation& call) -> uint64_t { return function(call), 0; };
}

/// Whether the kernel's function of this name, without its namespace or class, synchronises or touches memory.
bool has_effect(std::string_view function);

uint64_t call_intrinsic(Execution& execution, const char* name, std::span<const abi::Arg> args);

}  // namespace ptosim::cpp
