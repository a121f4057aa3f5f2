// Element-wise ops that do two steps in one instruction. Only C++ has them.
#include "isa/ops/families.hpp"

namespace ptosim::isa {

std::vector<OpDef> fused_ops() { return {}; }

}  // namespace ptosim::isa
