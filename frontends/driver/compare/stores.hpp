// Finds the store that wrote each wrong element of a buffer.
#pragma once

#include "frontends/driver/launch/arguments.hpp"

namespace ptosim::driver {

/// A buffer that differs from its golden.
struct WrongBuffer {
  traces::Comparison* comparison = nullptr;  // Names the buffer, and receives the stores that are to blame.
  std::string actual;
  std::vector<bool> wrong;
  bool replaced_its_input = false;  // The result overwrote the input file, as it does in a harness's folder.
};

/// Runs the launch again, and adds to each wrong buffer's comparison the stores that wrote its wrong elements. It also
/// adds the coordinates of the worst element, if they are missing.
void blame_stores(sim::Launch launch, const Arguments& arguments, const std::vector<WrongBuffer>& wrong_buffers);

/// Returns the number of elements from one row of a store to the next, if the store treats its buffer as a matrix.
std::optional<int64_t> row_pitch_of(const isa::Region& region, isa::DType dtype);

}  // namespace ptosim::driver
