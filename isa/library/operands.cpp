#include "isa/library/operands.hpp"

namespace ptosim::isa::library {

Tile tile_operand(const Tile& declared) {
  Tile tile = bytewise_operand(declared);
  if (!is_packed(tile.dtype)) return tile;
  const bool along_rows = tile.boxing == Boxing::None ? tile.order == Order::RowMajor : tile.boxing == Boxing::RowMajor;
  for (int64_t* side : {along_rows ? &tile.cols : &tile.rows, along_rows ? &tile.valid_cols : &tile.valid_rows})
    *side = *side > 0 ? ceil_div(*side, 2) : *side;
  return tile;
}

Tile bytewise_operand(Tile declared) {
  // In L1 the library pads with zeros unless it is given another value.
  if (declared.space == Space::Mat && declared.pad == Pad::Null) declared.pad = Pad::Zero;
  return declared;
}

void compact_if_oversized(Tile& tile, const Capacities& capacities) {
  const bool is_factor = tile.space == Space::Left || tile.space == Space::Right;
  if (is_factor && tile.size_bytes() > capacities[index_of(tile.space)]) tile.compact = Compact::Normal;
}

void apply_format(Window& window, Format format) {
  if (format == Format::NZ) window.layout = Layout::Nz;
  if (format == Format::MX_A_ZZ) window.layout = Layout::Zz;
  if (format == Format::MX_B_NN) window.layout = Layout::Nn;
  if (!is_packed(window.dtype)) return;
  const std::size_t packed = window.rank - (format == Format::DN ? 2 : 1);
  for (std::size_t dim = 0; dim < window.rank; ++dim) {
    int64_t& counted = dim == packed ? window.dims[dim].size : window.dims[dim].stride;
    counted = ceil_div(counted, 2);
  }
}

}  // namespace ptosim::isa::library
