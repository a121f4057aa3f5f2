#include "isa/library/scratch.hpp"

#include <algorithm>

#include "isa/library/instruction.hpp"

namespace ptosim::isa::library {
namespace {

/// Makes tmp one row of this many bytes, or leaves it out of the instruction if there are none.
void resize_tmp(Instruction& instruction, int64_t bytes) {
  for (std::size_t i = 0; i < instruction.op->operands.size(); ++i) {
    if (instruction.name(i) != "tmp" || !instruction.has(i)) continue;
    const Tile tile = instruction.tile(i);
    instruction.operands[i] = {};
    if (bytes > 0) instruction.operands[i] = tile.recast(tile.dtype, 1, ceil_div(bytes, size_of(tile.dtype)));
  }
}

}  // namespace

void size_gather_tmp(Instruction& gather, bool is_by_index) {
  const Tile* src = tile_named(gather, "src");
  const Tile* tmp = tile_named(gather, "tmp");
  if (src == nullptr || tmp == nullptr) return;
  if (gather.on_a3() && tile_named(gather, "k") != nullptr) {
    // The positions and the converted thresholds lie after the end of the tile.
    resize_tmp(gather, tmp->size_bytes() + src->rows * (src->cols * size_of(DType::I32) + size_of(src->dtype)));
  } else if (!gather.on_a3() || (is_by_index && size_of(src->dtype) == 4)) {
    resize_tmp(gather, 0);
  }
}

void size_sort_tmp(Instruction& sort, const Tile& src) {
  constexpr int64_t kRun = 32;
  const int64_t longest_row = kMaxRepeats * kRun / (sort.on_a3() ? 1 : size_of(src.dtype));
  const int64_t cols = std::max<int64_t>(src.valid_cols, 0);
  if (cols % kRun != 0 && tile_named(sort, "tmp") == nullptr) tile_named(sort, "src")->valid_cols = cols / kRun * kRun;
  const int64_t used = cols % kRun == 0 ? 0 : cols > longest_row ? kRun : round_up(cols, kRun);
  resize_tmp(sort, used * size_of(src.dtype));
}

}  // namespace ptosim::isa::library
