// How A3's library lays out fractals as it moves them into and out of L0.
#pragma once

#include "isa/library/rows/a3/walks.hpp"
#include "isa/library/rows/pitches.hpp"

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
void fractals_fit(const CallForm& call);

}  // namespace ptosim::isa::library
