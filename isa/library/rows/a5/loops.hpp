// What the loops of A5's library have in common. Each goes through its tiles one register at a time.
#pragma once

#include "isa/library/rows/expansion.hpp"
#include "isa/library/rows/forms.hpp"

namespace ptosim::isa::library {

inline constexpr DTypes kAnyNumber = kUpTo32Bits | kInt64;
/// The types that TEXTRACT and TINSERT move inside UB.
inline constexpr DTypes kPlaceable = kFloats | kLowPrecision | DTypes{DType::I8, DType::I32};

inline constexpr Precondition kOneRegisterOfPairs{.text = "A row of 64-bit elements has at most 64 valid columns.",
                                                  .remedy = "work on 64 columns at a time"};
inline constexpr Precondition kStepsByRows{
    .text = "The tiles are row-major, without fractals, unless only the start of the first row is valid.",
    .remedy = "reshape them to row-major tiles"};
inline constexpr Precondition kHasLastRegister{.text = "A tile with valid rows has valid columns, and the reverse.",
                                               .remedy = "skip the op for an empty tile"};

/// Whether the library takes the rows of these tiles for one run, as their types leave no gaps.
bool is_one_run(const Expansion& expansion, std::initializer_list<std::size_t> operands);
/// Returns the region as the library's loop sees it, which is one row if is_one_run().
Rect run_or_rows(const Expansion& expansion, const Rect& region, std::initializer_list<std::size_t> operands);

/// Checks an op whose code for 64-bit elements has no loop along a row.
void require_one_register(Expansion& expansion, std::size_t operand, const Rect& region);
/// Checks that the library finds this region of each tile, where it takes the tile for a row-major one.
bool require_row_steps(Expansion& expansion, const Rect& region, std::initializer_list<std::size_t> operands);
/// Checks a loop that counts the registers of each of `lines` rows or columns from 1, in 16 bits.
bool require_last_register(Expansion& expansion, int64_t lines, int64_t length);
/// Adds a loop that computes a region of dst. For 64-bit elements, each store interleaves two registers and ignores its
/// mask, so it fills up the 512 bytes that it starts.
void compute_rows(Expansion& expansion, const Rect& region, const Area& dst, Expansion::Areas sources,
                  int64_t lanes = 0);
/// Adds a copy of the region, through registers.
void move_rows(Expansion& expansion, const Rect& region, std::size_t dst, std::size_t src);

}  // namespace ptosim::isa::library
