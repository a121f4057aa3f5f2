// The orders in which A3's library goes through the valid region of an element-wise op. The order decides which
// overlaps do harm, and whether the op obeys the vector mask.
#pragma once

#include "isa/library/rows/expansion.hpp"
#include "isa/library/rows/forms.hpp"

namespace ptosim::isa::library {

/// The greatest stride between repeats that most vector instructions can take.
inline constexpr int64_t kMaxRepeatStrideBytes = 255 * kBlockBytes;

inline constexpr Precondition kEqualValidShapes{.text = "src and dst have the same valid shape.",
                                                .remedy = "give both tiles one valid shape"};
inline constexpr Precondition kRowsOrNoGaps{
    .text = "A column-major tile has a type that says that all its columns are valid.",
    .remedy = "give the tiles static valid shapes, or reshape them to row-major ones"};
inline constexpr Precondition kFewRowsOfWideTiles{
    .text =
        "If the rows of a tile lie more than 8,160 bytes apart, and dst has few rows, a valid row fits in one repeat.",
    .remedy = "work on one row at a time, or give dst and src the same number of columns"};
inline constexpr Precondition kRepeatsOfARow{.kind = Fault::Kind::FieldOverflow,
                                             .text = "A row of a tile with gaps takes at most 255 repeats.",
                                             .remedy = "split the rows"};
inline constexpr Precondition kFillHasNoStaticGaps{
    .text =
        "If the type of a filled tile states its valid columns, and several rows are valid, all its columns are valid.",
    .remedy = "give the tile a dynamic number of valid columns, or fill all of them"};
inline constexpr Precondition kBlocksOfValuesAdjoin{
    .text = "A row-major tile of row values has rows of exactly 32 bytes.",
    .remedy = "copy the values into a tile of 32 bytes a row"};
inline constexpr Precondition kMovedByRows{
    .text =
        "Tiles in UB that are not plainly row-major are wholly valid, or have one column of elements or of fractals.",
    .remedy = "move the whole tile, or reshape it to a row-major one"};

inline constexpr Precondition kRowsOfTmpAreLongEnough{
    .text = "If several rows pass through tmp, each of its rows holds what the library keeps of one.",
    .remedy = "give tmp the shape and the type of src"};

/// Checks that the rows of a tmp lie whole blocks apart, and at least `bytes`.
void require_rows_of(Expansion& expansion, const Area& tmp, int64_t bytes);

/// An order of parts. All go through whole repeats under the mask that they find, and then set it for the rest.
enum class Walk : uint8_t {
  Flat,           // The region has no gaps, and is taken as one row.
  FlatCounted,    // The same in counter mode.
  RowsCounted,    // Row by row in counter mode.
  Strips,         // Each repeat's worth of columns, down all the rows.
  RowsThenTails,  // The whole repeats of each row, and then the rest of all rows.
};

/// These three return the walk of an op with two tiles as sources, with one and a scalar, and with only one. `region`
/// counts the elements that the instruction takes, of which a repeat has `lanes`.
Walk binary_walk(Expansion& expansion, const Rect& region, std::size_t dst, std::size_t src0, std::size_t src1);
Walk scalar_walk(Expansion& expansion, const Rect& region, std::size_t dst, std::size_t src);
Walk unary_walk(Expansion& expansion, const Rect& region, std::size_t dst, std::size_t src, int64_t lanes);

/// Calls `body` with each part of a walk.
template <typename Body>
void for_each_part(Expansion& expansion, Walk walk, const Rect& region, int64_t lanes, Body body) {
  const bool is_flat = walk == Walk::Flat || walk == Walk::FlatCounted;
  const int64_t rows = is_flat ? 1 : region.rows;
  const int64_t cols = is_flat ? region.rows * region.cols : region.cols;
  const int64_t whole = cols / lanes * lanes;
  const auto part = [&](int64_t first, int64_t count, Masking masking) {
    return Part{{rows, count, region.first_row, first}, masking};
  };
  if (walk == Walk::FlatCounted || walk == Walk::RowsCounted) {
    if (rows == 0) expansion.vector({}, {});
    return expansion.each_row(part(0, cols, Masking::Own), body);
  }
  for (int64_t col = 0; walk == Walk::Strips && col < whole; col += lanes) body(part(col, lanes, Masking::Inherited));
  if (is_flat) body(part(0, whole, Masking::Inherited));
  if (walk == Walk::RowsThenTails && whole > 0) expansion.each_row(part(0, whole, Masking::Inherited), body);
  if (walk == Walk::RowsThenTails && rows == 0 && cols > whole) return expansion.set_full_mask();
  if (cols > whole) body(part(whole, cols - whole, Masking::Bits));
}

/// These add the steps of whole ops, of which the library also builds others. Each covers dst's valid region.
void binary_steps(Expansion& expansion, std::size_t dst, std::size_t src0, std::size_t src1, bool is_bitwise = false);
void unary_steps(Expansion& expansion, std::size_t dst, std::size_t src);
void fill_steps(Expansion& expansion, std::size_t dst);
/// Adds a tmov inside UB.
void move_steps(Expansion& expansion);
/// Adds an op that combines each row of `full` with that row's values. Those are one block for each row or, if there is
/// a `scratch`, one element, which is first spread to a block there.
void row_broadcast_steps(Expansion& expansion, std::size_t dst, std::size_t full, const Area& values,
                         const std::optional<Area>& scratch);
/// Adds the instruction that spreads each of `count` elements to a block, eight at a time.
void spread_to_blocks(Expansion& expansion, const Area& blocks, const Area& values, int64_t count);
/// Adds a loop of the scalar unit, between a flag from the vector pipe and one back to it.
void scalar_loop(Expansion& expansion, const Rect& region, const Area& dst, Expansion::Areas sources);
/// Adds the byte after each row of an odd number of 8-bit elements, which the library writes in pairs.
void spill_odd_byte(Expansion& expansion, const Rect& region, const Area& dst);

}  // namespace ptosim::isa::library
