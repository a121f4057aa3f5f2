// Finds out whether operands that share bytes spoil each other in the library's steps.
#pragma once

#include "isa/library/rows/expansion.hpp"

namespace ptosim::isa::library {

inline constexpr Precondition kOperandsApart{
    .kind = Fault::Kind::OperandOverlap,
    .text = "No step overwrites bytes of another operand that are still needed.",
    .remedy = "give the two tiles bytes of their own"};

inline constexpr Precondition kOperandsInStep{
    .kind = Fault::Kind::NearOverlap,
    .text =
        "No instruction writes bytes that one of its next two repeats reads. Boards have given the old values there.",
    .remedy = "give the two tiles one address and pitch, or bytes of their own",
    .is_warning = true};

/// Whether the steps write bytes that they also reach through another operand, other than as the row always allows.
bool shares_bytes(const Expansion& expansion, const Row& row);

/// Follows each byte through a full expansion, and describes the first that is overwritten while it is still needed.
std::optional<Breach> find_harmful_overlap(const Expansion& expansion);

}  // namespace ptosim::isa::library
