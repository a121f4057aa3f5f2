// A ConvTile, which holds a feature map or filters, and the plain tiles that ops see it as.
#pragma once

#include <optional>
#include <span>

#include "isa/library/format.hpp"
#include "isa/types/operand.hpp"

namespace ptosim::isa::library {

/// A tile with up to six dimensions, to which its format gives their meaning. No op takes one as an operand: the
/// library views its bytes as matrices.
class ConvTile {
 public:
  static constexpr int kMaxDims = 6;

  /// `memory` is empty for TileType::Ctrl, and `address` is kDynamic before a TASSIGN. Throws a Fault for a shape that
  /// no memory holds.
  ConvTile(std::optional<Space> memory, int64_t address, DType element, Format of, std::span<const int64_t> shape);

  /// Returns the size of a dimension. Throws a Fault if the tile has too few.
  int64_t operator[](int dim) const;
  /// Returns the product of the sizes from dimension `first` up to, but without, dimension `end`.
  int64_t product(int first, int end) const;
  /// C0: the number of channels in one 32-byte block.
  int64_t block() const { return elements_per_block(dtype); }
  /// Throws a Fault for TileType::Ctrl.
  Space space() const;
  /// Returns a row-major tile on the same bytes, from this element on.
  Tile matrix(int64_t rows, int64_t cols, int64_t first_element = 0) const;

  const DType dtype;
  const Format format;
  const int rank;

 private:
  std::optional<Space> space_;
  int64_t address_;
  std::array<int64_t, kMaxDims> shape_{};
};

/// Returns a size or a position as a scalar operand of the ops that ConvTiles expand into.
inline Scalar conv_number(int64_t value) { return Scalar::from_integer(DType::I64, value); }
/// Returns the row or column that a TEXTRACT or a TIMG2COL starts at. The library's parameter has 16 bits.
inline Scalar conv_position(int64_t value) { return conv_number(static_cast<uint16_t>(value)); }

/// Returns the tile that a TEXPANDS fills: all the elements as one row.
Tile fill_target(const ConvTile& dst);

/// Returns the matrix of fractals that a TEXTRACT takes filters from or, without `has_position`, a TMOV does. TMOV
/// takes the number of filters from the fourth dimension, whatever the rank.
Tile filter_matrix(const ConvTile& src, bool has_position);

}  // namespace ptosim::isa::library
