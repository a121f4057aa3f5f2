// Gives an operation the bytes that the library's steps really touch.
#pragma once

#include "isa/library/rows/expansion.hpp"

namespace ptosim::isa::library {

inline constexpr Precondition kEmptyOpWritesNothing{
    .text = "If the op is empty by its valid shapes, the library writes no result either.",
    .remedy = "skip the op for an empty tile"};

/// Sets the operation's pipe and the bytes of its scratch, and lists the writes that leave their tiles among the
/// expansion's effects.
void take_footprints(Expansion& expansion, Operation& operation);

}  // namespace ptosim::isa::library
