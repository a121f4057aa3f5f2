// Which build of the loops a process runs.
#pragma once

#include <string_view>
#include <vector>

#include "isa/simd/loops.hpp"

namespace ptosim::isa::simd {

struct Path {
  std::string_view name;
  const Loops* loops = nullptr;
};

/// Those that this processor can run, with the widest last.
std::vector<Path> host_paths();

/// The one that PTOSIM_SIMD names, or else the widest. Throws std::invalid_argument if that is not among them.
const Path& chosen_path();

inline const Loops& loops() { return *chosen_path().loops; }

}  // namespace ptosim::isa::simd
