#include "isa/operand.hpp"

#include "isa/fault.hpp"

namespace ptosim::isa {
namespace {

constexpr int32_t kOperandFractalBytes = 512;
constexpr int32_t kAccumulatorFractalBytes = 1024;
// Far above any on-chip memory; it only keeps size arithmetic from overflowing.
constexpr int64_t kMaxTileSide = int64_t{1} << 24;

}  // namespace

std::array<int64_t, 2> Tile::fractal_shape() const {
  if (boxing == Boxing::None) return {1, 1};
  if (fractal_bytes == kAccumulatorFractalBytes) return {kFractalRows, kFractalRows};
  const int64_t block = kBlockBytes / size_of(dtype);
  return boxing == Boxing::RowMajor ? std::array{kFractalRows, block} : std::array{block, kFractalRows};
}

void verify_shape(const Tile& tile) {
  if (tile.space == Space::Gm) throw invalid("a tile cannot be in gm");
  if (tile.rows < 1 || tile.cols < 1 || tile.rows > kMaxTileSide || tile.cols > kMaxTileSide) {
    throw invalid("a tile has 1 to {} rows and columns, found {}x{}", kMaxTileSide, tile.rows, tile.cols);
  }
  if (tile.valid_rows > tile.rows || tile.valid_cols > tile.cols) {
    throw invalid("the valid shape is larger than the {}x{} tile", tile.rows, tile.cols);
  }
  if (tile.fractal_bytes != kOperandFractalBytes && tile.fractal_bytes != kAccumulatorFractalBytes) {
    throw invalid("fractal={} is not supported; expected 512 or 1024", tile.fractal_bytes);
  }
  if (tile.boxing == Boxing::None) {
    const bool by_rows = tile.order == Order::RowMajor;
    const int64_t line_bytes = (by_rows ? tile.cols : tile.rows) * size_of(tile.dtype);
    if (line_bytes % kBlockBytes != 0) {
      throw invalid("a {} of a {} tile must be a multiple of {} bytes, found {}", by_rows ? "row" : "column",
                    name_of(tile.order), kBlockBytes, line_bytes);
    }
    return;
  }
  const auto [fractal_rows, fractal_cols] = tile.fractal_shape();
  // NZ keeps the rows of a column of fractals back to back, so UB may hold any number of them.
  const bool any_rows = tile.space == Space::Vec && tile.order == Order::ColMajor && tile.boxing == Boxing::RowMajor;
  if ((!any_rows && tile.rows % fractal_rows != 0) || tile.cols % fractal_cols != 0) {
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

void verify_placement(const Tile& tile, const Capacities& capacities) {
  if (tile.address == kDynamic) throw invalid("the tile is used before it has an address");
  const int64_t capacity = capacities[index_of(tile.space)];
  if (tile.address < 0 || tile.address > capacity - tile.size_bytes()) {
    throw out_of_bounds("a tile of {} bytes at address {} does not fit in {}, which holds {} bytes", tile.size_bytes(),
                        tile.address, memory_name(tile.space), capacity);
  }
  if (tile.address % kBlockBytes != 0) {
    throw Fault(Fault::Kind::Misaligned, fmt::format("the tile's {} address {} is not a multiple of {}",
                                                     memory_name(tile.space), tile.address, kBlockBytes));
  }
}

}  // namespace ptosim::isa
