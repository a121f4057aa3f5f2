// Decodes a kernel's call of a builtin into a machine instruction, and issues it.
#pragma once

#include <array>
#include <span>

#include "ptosim/abi.hpp"

namespace ptosim::cpp {

class Execution;

/// The arguments of abi::issue.
struct MachineCall {
  const char* name;
  std::array<abi::Element, 2> elements;  // Of dst and of the sources, or Element::Other where the call does not say.
  std::span<const int64_t> words;
};

/// Returns the instruction's value, if it has one.
uint64_t issue_machine_call(Execution& execution, const MachineCall& call);

}  // namespace ptosim::cpp
