#include "isa/ops/fractal_layout.hpp"

namespace ptosim::isa {

Rect unit_of_l0_load(const Instruction& move) {
  const Tile& dst = move.tile(kDst);
  const Tile& src = move.tile(1);
  if (src.rows == 1 && src.order == Order::RowMajor) return {1, kOperandFractalBytes / size_of(dst.dtype)};
  const auto [rows, cols] = dst.fractal_shape();
  return src.boxing == dst.boxing ? Rect{rows, cols} : Rect{std::max(rows, cols), std::max(rows, cols)};
}

Rect shape_of_l0_load(const Instruction& move) {
  const Tile& dst = move.tile(kDst);
  Rect unit = unit_of_l0_load(move);
  const bool turns_bytes = size_of(dst.dtype) == 1 && move.tile(1).boxing != dst.boxing && unit.rows > 1 &&
                           (dst.space == Space::Right || move.op->name == "tmov");
  if (dst.compact != Compact::Normal && !turns_bytes && unit.rows > 1) return {dst.rows, dst.cols};
  if (dst.space == Space::Left && dst.dtype == DType::F32 && (move.k_aligned & 1U) != 0)
    unit.cols = std::max(unit.cols, kFractalRows);
  // Bytes are turned in squares of 32, but the library spaces them for whole fractals of the valid columns.
  if (turns_bytes && dst.space == Space::Right) unit.cols = kFractalRows;
  return {round_up(dst.valid_rows, unit.rows), round_up(dst.valid_cols, unit.cols)};
}

Rect shape_in_product(const Instruction& product, std::size_t operand, const Rect& size) {
  const Tile& tile = product.tile(operand);
  auto [rows, cols] = tile.fractal_shape();
  if (tile.space == Space::Left && tile.dtype == DType::F32 && product.k_aligned != 0) cols = kFractalRows;
  return {round_up(size.rows, rows), round_up(size.cols, cols)};
}

Rect valid_fractals(const Tile& tile) {
  const auto [rows, cols] = tile.fractal_shape();
  return {round_up(tile.valid_rows, rows), round_up(tile.valid_cols, cols)};
}

Tile laid_out_as(Tile tile, const Rect& shape) {
  tile.rows = tile.valid_rows = shape.rows;
  tile.cols = tile.valid_cols = shape.cols;
  tile.compact = Compact::Null;
  tile.order = tile.space == Space::Acc ? Order::ColMajor : Order::RowMajor;
  tile.parent_rows = tile.parent_cols = 0;
  return tile;
}

}  // namespace ptosim::isa
