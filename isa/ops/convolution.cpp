// Ops on feature maps and filters. Only C++ has them.
#include "isa/ops/families.hpp"

namespace ptosim::isa {

std::vector<OpDef> convolution_ops() { return {}; }

}  // namespace ptosim::isa
