// The table of intrinsics: the functions of the kernel headers that call into ptosim. An intrinsic decodes its
// arguments and issues. What an op means is in isa/ops, and what pto-isa makes of it is in isa/library.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "frontends/cpp/intrinsics/forms.hpp"
#include "frontends/cpp/intrinsics/invocation.hpp"

namespace ptosim::cpp {

/// One row of the table. Most rows only name an op of isa.
struct Intrinsic {
  std::string_view name;
  /// Returns the intrinsic's value, if it has one.
  std::function<uint64_t(Invocation&)> run;
  bool only_looks = false;       // It is no sign of progress: a loop of such calls may be waiting for another core.
  std::vector<Form> forms = {};  // Those that can be checked before a run.
  bool has_other_forms = true;
};

std::vector<Intrinsic> address_intrinsics();
std::vector<Intrinsic> comm_intrinsics();
std::vector<Intrinsic> control_intrinsics();
/// Where an operand is a ConvTile, these replace the intrinsics of the same names.
std::vector<Intrinsic> convolution_intrinsics();
std::vector<Intrinsic> fifo_intrinsics();
std::vector<Intrinsic> layout_intrinsics();
std::vector<Intrinsic> move_intrinsics();
std::vector<Intrinsic> vector_intrinsics();

/// Adapts a function that returns nothing to Intrinsic::run.
template <typename Function>
std::function<uint64_t(Invocation&)> action(Function function) {
  return [function](Invocation& call) -> uint64_t { return function(call), 0; };
}

/// Returns the intrinsic of this name for these arguments, or null.
const Intrinsic* find_intrinsic(std::string_view name, std::span<const abi::Arg> args = {});

/// Whether the kernel's function of this name, without its namespace or class, synchronises or touches memory.
bool has_effect(std::string_view function);

/// Runs the intrinsic of this name for the kernel, and returns its value if it has one.
uint64_t call_intrinsic(Execution& execution, const char* name, std::span<const abi::Arg> args);

}  // namespace ptosim::cpp
