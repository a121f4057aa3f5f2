#include "isa/library/rows/pitches.hpp"

#include <algorithm>

#include "isa/ops/fixpipe.hpp"

namespace ptosim::isa::library {

void note_pitch(Expansion& expansion, std::size_t operand, const Rect& shape, const Rect& used) {
  const Tile& tile = expansion.op.tile(operand);
  const auto [fractal_rows, fractal_cols] = tile.fractal_shape();
  const bool by_rows = tile.space == Space::Right || (tile.space == Space::Left && expansion.op.on_a3());
  const auto pitch_of = [&, rows = fractal_rows, cols = fractal_cols](const Rect& whole) {
    return size_of(tile.dtype) * (by_rows ? round_up(whole.cols, cols) * rows : round_up(whole.rows, rows) * cols);
  };
  expansion.effects.pitches.push_back({.operand = static_cast<uint8_t>(operand),
                                       .declared = pitch_of(expansion.declared(operand)),
                                       .used = pitch_of(shape),
                                       .matters = by_rows ? used.rows > fractal_rows : used.cols > fractal_cols});
}

void require_type_of_sums(const CallForm& call) {
  const std::size_t fp = std::ranges::find(call.op->operands, "fp", &OperandDef::name) - call.op->operands.begin();
  require_result_type(call, call.has(fp) || call.has(fp + 1));
}

}  // namespace ptosim::isa::library
