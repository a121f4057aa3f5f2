// Chooses the build of the vector loops that this process runs.
#pragma once

#include <string_view>
#include <vector>

#include "isa/simd/loops.hpp"

namespace ptosim::isa::simd {

/// One build of the loops, under the name of its instruction set.
struct Path {
  std::string_view name;
  const Loops* loops = nullptr;
};

/// Returns the paths that this processor can run, with the widest last.
std::vector<Path> host_paths();

/// Returns the path that the environment variable PTOSIM_SIMD names, or else the widest. Throws std::invalid_argument
/// if this processor cannot run the named path.
const Path& chosen_path();

inline const Loops& loops() { return *chosen_path().loops; }

}  // namespace ptosim::isa::simd
