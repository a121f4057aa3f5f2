#include "isa/library/reductions.hpp"

namespace ptosim::isa::library {

void join_gapless_rows(Instruction& instruction, const DeclaredTiles& declared) {
  const auto is_gapless = [&](std::size_t i) {
    const int64_t valid_cols = declared(i).static_valid_cols;
    return valid_cols == instruction.tile(i).cols && instruction.tile(i).layout() == Layout::Nd;
  };
  if (instruction.on_a3() || !is_gapless(0) || !is_gapless(1)) return;
  for (const std::size_t i : {0, 1}) {
    auto& tile = std::get<Tile>(instruction.operands[i]);
    const int64_t count = tile.valid_rows * tile.cols;
    tile = tile.flat(tile.dtype);
    tile.valid_cols = count;
  }
}

}  // namespace ptosim::isa::library
