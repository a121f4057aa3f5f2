// The logic on logical masks, which vand and its like share with the legacy ops for masks.
#pragma once

#include "isa/scope/vmi/families.hpp"

namespace ptosim::isa::scope::vmi::masks {

/// Makes a form compute And, Or, Xor or Not of its masks.
void compute_logic(Form& form, Function function);

}  // namespace ptosim::isa::scope::vmi::masks
