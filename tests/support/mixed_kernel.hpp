// Generates the IR of a mixed kernel that passes tiles through a FIFO.
#pragma once

#include <string>

namespace ptosim::testing {

/// A mixed kernel as PyPTO writes it, without flags. For each of `tiles` 32x32 f32 tiles of x, the vector cores push
/// their parts to the cube core, which multiplies by w and pushes the product back for them to store in y.
struct MixedKernel {
  std::string arch = "a3";
  int split = 1;
  int slots = 2;
  int tiles = 7;
  int vector_tiles = tiles;

  std::string text() const;
};

}  // namespace ptosim::testing
