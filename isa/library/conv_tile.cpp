#include "isa/library/conv_tile.hpp"

#include <algorithm>

#include "isa/support/fault.hpp"

namespace ptosim::isa::library {

ConvTile::ConvTile(std::optional<Space> memory, int64_t address, DType element, Format of,
                   std::span<const int64_t> shape)
    : dtype(element), format(of), rank(static_cast<int>(shape.size())), space_(memory), address_(address) {
  constexpr int64_t kMostElements = 1 << 24;
  int64_t elements = 1;
  for (const int64_t size : shape) {
    if (size < 1 || size > kMostElements / elements)
      throw invalid("the ConvTile's shape, with a dimension of {}, fits no memory", size);
    elements *= size;
  }
  std::ranges::copy(shape, shape_.begin());
}

int64_t ConvTile::operator[](int dim) const {
  if (dim < 0 || dim >= rank) throw invalid("the ConvTile has too few dimensions for its layout");
  return shape_[dim];
}

int64_t ConvTile::product(int first, int end) const {
  return first < end ? (*this)[first] * product(first + 1, end) : 1;
}

Space ConvTile::space() const {
  if (!space_) throw lacks("tiles of TileType::Ctrl");
  return *space_;
}

Tile ConvTile::matrix(int64_t rows, int64_t cols, int64_t first_element) const {
  const int64_t address = address_ == kDynamic ? address_ : address_ + first_element * size_of(dtype);
  return Tile{.space = space(), .address = address}.recast(dtype, rows, cols);
}

Tile fill_target(const ConvTile& dst) {
  if (dst.space() != Space::Mat) throw invalid("dst must be a TileType::Mat");
  return dst.matrix(1, dst.product(0, dst.rank));
}

Tile filter_matrix(const ConvTile& src, bool has_position) {
  if (src.format != Format::FRACTAL_Z && (!has_position || src.format != Format::FRACTAL_Z_3D))
    throw invalid("src must have the layout FRACTAL_Z");
  const int64_t filters = has_position && src.rank == 4 ? src.product(1, 3) : src[3];
  Tile fractals = src.matrix(src.product(0, src.rank) / filters, filters);
  fractals.boxing = Boxing::ColMajor;
  return fractals;
}

}  // namespace ptosim::isa::library
