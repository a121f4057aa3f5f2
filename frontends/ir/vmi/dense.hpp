// Reads the dense constants of vmi.constant and vmi.constant_mask.
#pragma once

#include "frontends/ir/lowering/lowering.hpp"

namespace ptosim::ir::vmi {

/// Returns the bits of each lane of a logical vector or mask. Fails the op unless the attribute is a dense constant
/// with the lanes of that type.
std::vector<int64_t> dense_lanes(const Lowering& lowering, const Attribute& given, const Type& type);

}  // namespace ptosim::ir::vmi
