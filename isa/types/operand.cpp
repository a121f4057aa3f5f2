#include "isa/types/operand.hpp"

#include <algorithm>

#include "isa/support/fault.hpp"
#include "isa/types/region.hpp"

namespace ptosim::isa {
namespace {

// This limit is far above any on-chip memory. It only keeps size arithmetic from overflowing.
constexpr int64_t kMaxTileSide = int64_t{1} << 24;

}  // namespace

Tile Tile::recast(DType new_dtype, int64_t new_rows, int64_t new_cols) const {
  return {.space = space,
          .dtype = new_dtype,
          .rows = new_rows,
          .cols = new_cols,
          .valid_rows = new_rows,
          .valid_cols = new_cols,
          .address = address,
          .holder = holder,
          .auto_placed = auto_placed};
}

Layout Tile::layout() const {
  const bool by_rows = order == Order::RowMajor;
  if (boxing == Boxing::None) return by_rows ? Layout::Nd : Layout::Dn;
  if (boxing == Boxing::RowMajor) return by_rows ? Layout::Zz : Layout::Nz;
  return by_rows ? Layout::Zn : Layout::Nn;
}

std::array<int64_t, 2> Tile::fractal_shape() const {
  if (boxing == Boxing::None) return {1, 1};
  if (fractal_bytes == kAccumulatorFractalBytes) return {kFractalRows, kFractalRows};
  const int64_t block = fractal_bytes == kScaleFractalBytes ? 2 : elements_per_block(dtype);
  return boxing == Boxing::RowMajor ? std::array{kFractalRows, block} : std::array{block, kFractalRows};
}

std::array<int64_t, 2> Tile::stored_shape() const {
  if (is_subview()) return {parent_rows, parent_cols};
  if (compact == Compact::Null) return {rows, cols};
  const auto whole = [](int64_t valid, int64_t side, int64_t fractal) {
    return valid <= 0 || valid > side ? side : std::min(round_up(valid, fractal), side);
  };
  const auto [fractal_rows, fractal_cols] = fractal_shape();
  if (space != Space::Vec && space != Space::Mat) {
    return {whole(valid_rows, rows, fractal_rows), whole(valid_cols, cols, fractal_cols)};
  }
  const bool padded = compact == Compact::RowPlusOne && space == Space::Vec && layout() == Layout::Nz;
  return {padded ? round_up(whole(valid_rows, rows, 1), kFractalRows) + 1 : rows, cols};
}

int64_t Tile::span_bytes() const {
  if (compact == Compact::Normal && !is_subview()) return stored_shape()[0] * stored_shape()[1] * size_of(dtype);
  if (!is_subview() && compact != Compact::RowPlusOne && fractal_bytes != kScaleFractalBytes) return size_bytes();
  const auto used = [&](int64_t valid, int64_t side) {
    return is_subview() && valid >= 0 ? std::min(valid, side) : side;
  };
  const Rect rect{used(valid_rows, rows), used(valid_cols, cols)};
  if (rect.empty()) return 0;
  const Region region = Region::of(*this, rect, "");
  return region.offset_bytes(rect.rows - 1, rect.cols - 1) - region.base_bytes + size_of(dtype);
}

void verify_shape(const Tile& tile) {
  if (tile.space == Space::Gm) throw invalid("a tile cannot be in gm");
  if (tile.rows < 1 || tile.cols < 1 || tile.rows > kMaxTileSide || tile.cols > kMaxTileSide) {
    throw invalid("a tile has 1 to {} rows and columns, found {}x{}", kMaxTileSide, tile.rows, tile.cols);
  }
  if (tile.valid_rows > tile.rows || tile.valid_cols > tile.cols) {
    throw invalid("the valid shape is larger than the {}x{} tile", tile.rows, tile.cols);
  }
  if (tile.fractal_bytes != kScaleFractalBytes && tile.fractal_bytes != kOperandFractalBytes &&
      tile.fractal_bytes != kAccumulatorFractalBytes) {
    throw invalid("fractal={} is not supported; expected 32, 512 or 1024", tile.fractal_bytes);
  }
}

void verify_layout(const Tile& tile) {
  if (tile.boxing == Boxing::None) {
    const bool by_rows = tile.order == Order::RowMajor;
    const int64_t line_bytes = (by_rows ? tile.cols : tile.rows) * size_of(tile.dtype);
    const int64_t unit = is_packed(tile.dtype) ? kBlockBytes / 2 : kBlockBytes;
    if (line_bytes % unit != 0) {
      throw invalid("a {} of a {} tile must be a multiple of {} bytes, found {}", by_rows ? "row" : "column",
                    name_of(tile.order), unit, line_bytes);
    }
    return;
  }
  const auto [fractal_rows, fractal_cols] = tile.fractal_shape();
  const bool holds_scales = tile.fractal_bytes == kScaleFractalBytes;
  const bool any_rows = tile.space == Space::Vec || holds_scales || tile.rows == 1;
  if ((!any_rows && tile.rows % fractal_rows != 0) || tile.cols % (holds_scales ? 2 : fractal_cols) != 0) {
    throw invalid("a {}x{} tile is not a whole number of {}x{} fractals", tile.rows, tile.cols, fractal_rows,
                  fractal_cols);
  }
}

void verify_valid_shape(const Tile& tile, std::string_view name) {
  if (tile.valid_rows < 0 || tile.valid_rows > tile.rows || tile.valid_cols < 0 || tile.valid_cols > tile.cols) {
    throw out_of_bounds("the valid shape {}x{} of {} does not fit its {}x{} shape", tile.valid_rows, tile.valid_cols,
                        name, tile.rows, tile.cols);
  }
}

int64_t FreeAddresses::take(Space space, int64_t bytes) {
  constexpr int64_t kMostBytes = int64_t{1} << 30;
  int64_t& used = used_[index_of(space)];
  if (bytes > kMostBytes - used)
    throw invalid("the file's tiles without an address take more than {} GiB of {}", kMostBytes >> 30,
                  memory_name(space));
  return kStart + std::exchange(used, used + round_up(bytes, alignment_of(Space::Left)));
}

Fault misfit(const Tile& tile, int64_t capacity) {
  return out_of_bounds("a tile of {} bytes at address {} does not fit in {}, which holds {} bytes", tile.span_bytes(),
                       tile.address, memory_name(tile.space), capacity);
}

void verify_placement(const Tile& tile, const Capacities& capacities, bool needs_alignment) {
  if (tile.address == kDynamic) throw invalid("the tile is used before it has an address");
  const int64_t capacity = capacities[index_of(tile.space)];
  const int64_t span = tile.span_bytes();
  if (tile.auto_placed && span > capacity) {
    throw out_of_bounds("a tile of {} bytes does not fit in {}, which holds {} bytes", span, memory_name(tile.space),
                        capacity);
  }
  if (!tile.auto_placed && (tile.address < 0 || tile.address > capacity - span)) throw misfit(tile, capacity);
  if (needs_alignment) verify_alignment(tile);
}

void verify_alignment(const Tile& tile) {
  const int64_t alignment = tile.is_subview() ? kBlockBytes : alignment_of(tile.space);
  if (tile.address % alignment != 0) {
    throw Fault(Fault::Kind::Misaligned, fmt::format("the tile's {} address {} is not a multiple of {}",
                                                     memory_name(tile.space), tile.address, alignment));
  }
}

}  // namespace ptosim::isa
