// Which store wrote each wrong element.
#pragma once

#include "frontends/driver/launch/arguments.hpp"

namespace ptosim::driver {

/// A buffer that differs from its golden.
struct Suspect {
  traces::Comparison* comparison = nullptr;  // It has the buffer's name.
  std::string actual;
  std::vector<bool> wrong;
  bool replaced_its_input = false;  // As a board's result does, in the harness's folder.
};

/// Runs the launch again, and gives each comparison its culprits, and its coordinates if it lacks them.
void blame_stores(sim::Launch launch, const Arguments& arguments, const std::vector<Suspect>& suspects);

/// The elements from one row of a store to the next, if that makes its buffer a matrix.
std::optional<int64_t> row_pitch_of(const isa::Region& region, isa::DType dtype);

}  // namespace ptosim::driver
