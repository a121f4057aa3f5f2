// What A5's library makes of tile ops, as far as it is known from reading that library.
#include "isa/library/rows/expansion.hpp"
#include "isa/library/rows/scattered_rows.hpp"
#include "isa/library/rows/sorted_runs.hpp"

namespace ptosim::isa::library::a5 {
namespace {

constexpr Precondition kMovedRowsAreAligned{
    .kind = Fault::Kind::Misaligned,
    .text = "In C++ and inside UB, a column-major tile without fractals has one valid row.",
    .remedy = "reshape both tiles to row-major ones for the move"};

void move(Expansion& e) {
  const Tile& dst = e.op.tile(kDst);
  const Tile& src = e.op.tile(1);
  // ptoas does that reshaping for the IR.
  if (!e.op.in_library() || dst.space != Space::Vec || src.space != Space::Vec || src.layout() != Layout::Dn) return;
  e.require(kMovedRowsAreAligned,
            std::min(dst.valid_rows, src.valid_rows) <= 1 || std::min(dst.valid_cols, src.valid_cols) == 0,
            "the library steps one element from row to row, so its second load and store are not aligned to 32 bytes");
}

}  // namespace

std::vector<Row> rows() {
  return {{.ops = {"tmov"}, .with = "fp", .expand = move, .preconditions = {&kMovedRowsAreAligned}},
          {.ops = {"mscatter"}, .expand = require_index_per_row, .preconditions = {&kScattersRows}},
          {.ops = {"tsort32"}, .expand = require_whole_runs, .preconditions = {&kWholeRunsOrTmp}}};
}

}  // namespace ptosim::isa::library::a5
