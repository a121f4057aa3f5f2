// What both architectures' libraries make of the view of a load or a store.
#pragma once

#include "isa/library/rows/expansion.hpp"
#include "isa/ops/families.hpp"

namespace ptosim::isa::library {

inline constexpr DTypes kAtomicTypes = kFloats | DTypes{DType::I8, DType::I16, DType::I32};

inline constexpr Precondition kPadOfWords{
    .text = "A tile of 64-bit elements whose bursts end inside a block has no pad but zero.",
    .remedy = "pad with zero"};
inline constexpr Precondition kViewOfSums{
    .text =
        "The view of a stored accumulator has columns. As NZ of i32 it has fractals of 16, and as NZ of bytes the "
        "valid columns fill more than half of the last one.",
    .remedy = "skip an empty store, give fractals of i32 16 columns, and store bytes in multiples of 32 columns"};
inline constexpr Precondition kViewHoldsSums{
    .text =
        "The view of a stored accumulator has the tile's valid shape. Its rows lie equally far apart or, as NZ, its "
        "fractals adjoin.",
    .remedy = "give the view the tile's valid shape, and store each part of a view with gaps by itself"};
inline constexpr Precondition kViewHasValidRows{.text = "A stored view has no more rows than the tile has valid ones.",
                                                .remedy = "give the view the tile's valid shape",
                                                .is_warning = true};

/// Checks a transfer that moves all the rows of its view, however many are valid in the tile.
void check_rows_of_view(Expansion& e, std::size_t on_chip, std::size_t in_gm);
/// Adds the rest of each burst's last block in UB. Without a pad, it gets the burst's first element.
void fill_last_blocks(Expansion& e);
/// Checks the view of a stored accumulator.
void check_view_of_sums(Expansion& e);
/// Returns the largest part of its view that a prefetch takes at a time.
Rect prefetched_part(const Expansion& e);
Layout layout_of(Format format);

inline constexpr Precondition kFillOfBytes{.text = "In L1, an i8 scalar is not negative.",
                                           .remedy = "fill the tile as u8"};
/// Checks the scalar of a fill of L1, which the library repeats as a word.
void require_fill_of_bytes(Expansion& e);

}  // namespace ptosim::isa::library
