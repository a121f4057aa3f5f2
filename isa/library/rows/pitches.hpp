// What both architectures' libraries do with tiles in L0.
#pragma once

#include "isa/library/rows/expansion.hpp"

namespace ptosim::isa::library {

/// Notes the pitch of an operand in L0 if the unit takes it to have this shape, and it covers `used`.
void note_pitch(Expansion& expansion, std::size_t operand, const Rect& shape, const Rect& used);
/// Requires a type that the fixpipe can make of the accumulator.
void require_type_of_sums(const CallForm& call);

}  // namespace ptosim::isa::library
