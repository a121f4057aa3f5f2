// Holds the calls that a source instantiates to the library's static assertions, whether or not they ever run.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "isa/types/arch.hpp"
#include "ptosim/abi.hpp"

namespace ptosim::cpp {

/// A call that the library does not compile.
struct Refusal {
  uint64_t digest;  // See abi::digest_of.
  std::string message;
};

/// Takes the sketches of any number of calls.
std::vector<Refusal> refusals_of(std::span<const abi::Sketch> sketches, isa::Arch arch);

}  // namespace ptosim::cpp
