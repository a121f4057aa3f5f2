// Gives an operation the bytes that the library's steps really touch.
#pragma once

#include "isa/library/rows/expansion.hpp"

namespace ptosim::isa::library {

/// Sets the operation's pipe and the bytes of its scratch, adds the bytes beside its result, and lists the writes that
/// leave their tiles among the expansion's effects.
void take_footprints(Expansion& expansion, Operation& operation);

}  // namespace ptosim::isa::library
