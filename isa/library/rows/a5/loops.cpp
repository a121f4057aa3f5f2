#include "isa/library/rows/a5/loops.hpp"

#include <algorithm>

namespace ptosim::isa::library {
namespace {

/// The 64-bit elements that two registers hold.
constexpr int64_t kPairs = lanes_of(DType::I32);

}  // namespace

bool is_one_run(const Expansion& expansion, std::initializer_list<std::size_t> operands) {
  return std::ranges::all_of(operands, [&](std::size_t i) { return expansion.has_full_cols(i); }) ||
         std::ranges::all_of(operands, [&](std::size_t i) { return expansion.declared(i).rows == 1; });
}

Rect run_or_rows(const Expansion& expansion, const Rect& region, std::initializer_list<std::size_t> operands) {
  return is_one_run(expansion, operands) && size_of(expansion.op.dtype(kDst)) < 8 ? Rect{1, region.rows * region.cols}
                                                                                  : region;
}

void require_one_register(Expansion& expansion, std::size_t operand, const Rect& region) {
  // The one store of each row ignores its mask, even for no columns.
  if (operand == kDst && size_of(expansion.op.dtype(kDst)) == 8 && region.cols == 0)
    expansion.spill({region.rows, kPairs}, expansion.area(kDst));
  expansion.require(kOneRegisterOfPairs,
                    size_of(expansion.op.dtype(operand)) < 8 || region.cols <= kPairs || region.empty(),
                    "the library has no loop along a row of 64-bit elements, so a board leaves the last {} out",
                    region.cols - kPairs);
}

bool require_row_steps(Expansion& expansion, const Rect& region, std::initializer_list<std::size_t> operands) {
  return std::ranges::all_of(operands, [&](std::size_t i) {
    const Tile& tile = expansion.op.tile(i);
    const int64_t first_run = tile.boxing == Boxing::RowMajor ? tile.fractal_shape()[1] : 1;
    return expansion.require(
        kStepsByRows, tile.layout() == Layout::Nd || region.empty() || (region.rows == 1 && region.cols <= first_run),
        "the library takes {} for a row-major tile, so a board uses other bytes, or an address inside a block",
        expansion.op.name(i));
  });
}

bool require_last_register(Expansion& expansion, int64_t lines, int64_t length) {
  return expansion.require(kHasLastRegister, lines == 0 || length != 0,
                           "the library counts back from 0 registers in 16 bits, so a board moves 65,536 of them");
}

void compute_rows(Expansion& expansion, const Rect& region, const Area& dst, Expansion::Areas sources, int64_t lanes) {
  if (dst.bits < 64) return expansion.registers(region, dst, sources, lanes);
  const int64_t end = region.first_col + region.cols;
  expansion.each_row({region}, [&](const Part& row) {
    expansion.registers(row, dst, sources, kPairs);
    expansion.spill({row.rows, round_up(end, kPairs) - end, row.first_row, end}, dst);
  });
}

void move_rows(Expansion& expansion, const Rect& region, std::size_t dst, std::size_t src) {
  expansion.registers(region, expansion.area(dst), {expansion.area(src)});
}

}  // namespace ptosim::isa::library
