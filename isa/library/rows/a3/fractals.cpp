#include "isa/library/rows/a3/fractals.hpp"

#include "isa/ops/fixpipe.hpp"
#include "isa/ops/fractal_layout.hpp"

namespace ptosim::isa::library {
namespace {

/// The fixpipe writes whole blocks of L1. A block of bytes may end behind the accumulator, and then gets garbage.
void spoil_last_blocks(Expansion& expansion, int64_t row, int64_t col) {
  const Tile& dst = expansion.op.tile(kDst);
  const bool extracts = expansion.op.op->name == "textract";
  const Rect sums = expansion.declared(kSrc);
  const Rect moved = expansion.valid(extracts ? kDst : kSrc);
  const int64_t available = sums.cols - (extracts ? col : 0);
  if (size_of(dst.dtype) > 1 || dst.layout() != Layout::Nz || dst.is_subview() || moved.empty() ||
      available < moved.cols || available >= round_up(moved.cols, kBlockBytes))
    return;
  const Rect rest = extracts ? Rect{moved.rows, 0, 0, available} : Rect{sums.rows, 0, row, col + available};
  const int64_t in_block = rest.first_col % kBlockBytes;
  if (rest.first_col >= dst.cols || rest.first_row >= dst.rows) return;
  expansion.effects.excess.push_back(
      {kDst,
       {dst.address + (rest.first_col - in_block) * dst.rows + rest.first_row * kBlockBytes + in_block,
        kBlockBytes - in_block, std::min(rest.rows, dst.rows - rest.first_row), kBlockBytes}});
}

}  // namespace

void move_fractals(Expansion& expansion) {
  const Instruction& op = expansion.op;
  const Tile& dst = op.tile(kDst);
  const bool has_position = op.op->name != "tmov";
  const int64_t row = has_position ? op.integer(2) : 0;
  const int64_t col = has_position ? op.integer(3) : 0;
  if (op.space(kSrc) == Space::Acc) {
    const int64_t unit = op.op->name == "tinsert" ? elements_per_block(dst.dtype) : kFractalRows;
    expansion.require(kSumsInWholeRows, col % unit == 0,
                      "the library adds column {} to an address as it is, which then lies inside a row of a fractal",
                      col);
    const Rect sums = expansion.valid(kSrc);
    expansion.require(kSumsHaveRows, op.op->name == "textract" || sums.rows != 0 || sums.cols == 0,
                      "src has no valid rows, but the library moves all of its rows");
    const int64_t sums_end = col + expansion.declared(kSrc).cols;
    expansion.require(kSumsInWholeBlocks,
                      op.op->name != "tinsert" || sums.empty() ||
                          sums_end >= std::min(col + round_up(sums.cols, unit), dst.valid_cols),
                      "the library writes whole blocks of {} columns, so a board overwrites dst from column {} on with "
                      "what lies behind src",
                      unit, sums_end);
    spoil_last_blocks(expansion, row, col);
    // The pitch also decides where a part starts that lies behind the first column of fractals.
    const Rect part = expansion.valid(kDst);
    return note_pitch(expansion, kSrc, expansion.declared(kSrc),
                      op.op->name == "textract" ? Rect{part.rows, part.empty() ? 0 : col + part.cols} : sums);
  }
  if (dst.space != Space::Left && dst.space != Space::Right) return;
  const Rect unit = unit_of_l0_load(op);
  expansion.require(kStartsAFractal, row % unit.rows == 0 && col % unit.cols == 0,
                    "({}, {}) is no multiple of the {}x{} elements that the library moves at a time", row, col,
                    unit.rows, unit.cols);
  if (dst.rows > 1) note_pitch(expansion, kDst, shape_of_l0_load(op), expansion.valid(kDst));
}

void fractals_fit(const CallForm& call) {
  if (call.space(kSrc) == Space::Acc) {
    using enum DType;
    require_type_of_sums(call);
    return require_dtype(call, kDst, call.dtype(kSrc) == F32 ? DTypes{I8, F16, BF16} : DTypes{I8, U8, I16, F16});
  }
  const Space to = call.space(kDst);
  if (to != Space::Left && to != Space::Right) return;
  if (call.op->name == "textract") {
    one_type(call);
    require_dtype(call, kDst, kFloats | DTypes{DType::I8});
    require_layout(call, kDst, {to == Space::Left ? Layout::Zz : Layout::Zn});
    if (call.tile(kSrc).rows > 1 || to == Space::Right) require_layout(call, kSrc, {Layout::Nz, Layout::Zn});
  }
  const Rect unit = unit_of_l0_load(call);
  for (const std::size_t i : {kSrc, kDst}) {
    const Tile& tile = call.tile(i);
    if ((i == kDst && tile.compact == Compact::Normal && unit.rows > 1) ||
        (tile.rows % unit.rows == 0 && tile.cols % unit.cols == 0))
      continue;
    throw invalid("{} is {}x{}, and this move takes whole parts of {}x{}", call.name(i), tile.rows, tile.cols,
                  unit.rows, unit.cols);
  }
}

}  // namespace ptosim::isa::library
