// What the intrinsics do when an operand is a ConvTile.
#include "frontends/cpp/intrinsics/binding.hpp"

namespace ptosim::cpp {

std::vector<Intrinsic> convolution_intrinsics() { return {}; }

}  // namespace ptosim::cpp
