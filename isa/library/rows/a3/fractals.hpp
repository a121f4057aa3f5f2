// How A3's library lays out fractals as it moves them into and out of L0.
#pragma once

#include "isa/library/rows/a3/walks.hpp"

namespace ptosim::isa::library {

inline constexpr Precondition kStartsAFractal{
    .kind = Fault::Kind::Misaligned,
    .text = "Into L0 and out of it, the part starts at a whole fractal.",
    .remedy =
        "start the part at a multiple of 16 rows and of 32 bytes, or of 32 elements for a transposed move of bytes"};
inline constexpr Precondition kSumsInWholeRows{.text = "A part of an accumulator starts at a multiple of 16 columns.",
                                               .remedy = "start the part at a multiple of 16 columns"};

inline constexpr Precondition kSumsInWholeBlocks{
    .text = "An accumulator that is inserted as bytes has a multiple of 32 columns, unless it ends dst's valid rows.",
    .remedy = "insert a multiple of 32 columns"};
inline constexpr Precondition kSumsHaveRows{.text = "An accumulator that is moved whole has a valid row.",
                                            .remedy = "skip the op for an empty tile"};

/// Checks a move between L1 and L0, and notes the pitch that it uses in L0.
void move_fractals(Expansion& expansion);
/// Notes the pitch of an operand in L0 if the unit takes it for `rows` by `cols` elements, and it covers `used`.
void note_pitch(Expansion& expansion, std::size_t operand, const Rect& shape, const Rect& used);
void fractals_fit(const CallForm& call);
/// Requires a type that the fixpipe can make of the accumulator.
void require_type_of_sums(const CallForm& call);

}  // namespace ptosim::isa::library
