// What the copies of both architectures share. A burst is a run of bytes, and is one row of a copy's operands.
#pragma once

#include "isa/machine/families.hpp"

namespace ptosim::isa::machine::bursts {

inline constexpr uint8_t kSrc = 1;
inline constexpr uint8_t kPadding = 2;
/// The attribute that counts the elements of padding before each burst.
inline constexpr std::size_t kLeftPadding = 0;
/// The attribute that says what stands beside the data in each burst of dst.
inline constexpr std::size_t kFilling = 2;
enum Filling : int32_t { kWithPadding, kWithFirstElement, kWithGarbage };

/// Copies each row of src into the same row of dst, and fills what is left of that row. Without src it writes zeros.
void copy_rows(const Call& call);
/// Copies src, and widens it if dst has another type.
void copy_or_widen(const Call& call);

/// Returns the type in which a copy sees its data: that of its pointer into GM or else its source, if that fits.
DType type_of_data(Decoder& decoder, int64_t bytes);

/// Returns the type in which a store to GM sees bursts of this length, and notes its atomic mode.
DType type_of_store(Decoder& decoder, DType plain, int64_t bytes);

/// Returns the bytes that a burst takes with `left` and `right` elements of padding, up to the end of its last block.
int64_t padded_bytes(DType dtype, int64_t bytes, int64_t left, int64_t right);

/// Says what a load pads with: each burst's first element, or else the value of a register, which is garbage if unset.
void pad_with(Decoder& decoder, int64_t left, bool takes_first_element, std::optional<uint64_t> padding);

/// A copy of matrices from GM into NZ fractals.
struct FractalCopy {
  /// The bytes to the next row, column and matrix. In dst, the next column is that of the next block.
  struct Strides {
    int64_t row, col, matrix;
  };

  DType dtype;
  int64_t matrices, rows, cols;
  Strides dst, src;
};

/// Adds such a copy, with `c0` elements in each row of a fractal.
void add_as_fractals(Decoder& decoder, const FractalCopy& copy, int64_t c0);

/// Completes the row of a copy. It puts dst and src in front of the row's parameters.
Row copy_row(std::string name, Space from, Space to, Pipe pipe, Row row);

}  // namespace ptosim::isa::machine::bursts
