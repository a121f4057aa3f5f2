#include "isa/library/moves.hpp"

namespace ptosim::isa::library {
namespace {

constexpr std::size_t kMoveSrc = 1;
constexpr std::size_t kMoveRow = 2;
constexpr std::size_t kMoveCol = 3;

/// Turns a row or a column that counts 4-bit elements into one that counts bytes.
void halve_position(Instruction& move, std::size_t operand) {
  move.operands[operand] = Scalar::from_integer(DType::U16, move.integer(operand) / 2);
}

}  // namespace

void complete_move(Instruction& move, const DeclaredTiles& declared) {
  if (move.space(kMoveSrc) != Space::Vec || !is_packed(move.dtype(kMoveSrc))) return;
  for (const std::size_t i : {kDst, kMoveSrc}) move.operands[i] = bytewise_operand(declared(i).tile);
}

void complete_positioned_move(Instruction& move, const DeclaredTiles& declared) {
  for (const std::size_t i : {kMoveRow, kMoveCol}) {
    if (!move.has(i)) move.operands[i] = Scalar{};
  }
  const Tile src = declared(kMoveSrc).tile;
  if (!is_packed(src.dtype) || !std::holds_alternative<Tile>(move.operands[kDst])) return;
  const DeclaredTile dst = declared(kDst);
  const bool is_single = dst.static_valid_rows == 1 && dst.static_valid_cols == 1;
  if (src.space == Space::Vec && (src.boxing == Boxing::None || is_single)) return complete_move(move, declared);
  halve_position(move, src.boxing == Boxing::ColMajor ? kMoveRow : kMoveCol);
}

Instruction extract_as_nz(const CoreState& core, const Tile& dst, const DeclaredTile& src, Scalar row, Scalar col) {
  Instruction move =
      make_instruction(core, "textract.nz", {dst, bytewise_operand(src.tile), row.as(DType::U16), col.as(DType::U16)});
  if (is_packed(src.tile.dtype)) halve_position(move, kMoveCol);
  return move;
}

}  // namespace ptosim::isa::library
