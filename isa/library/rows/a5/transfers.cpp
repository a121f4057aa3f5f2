// What A5's library makes of the ops that move tiles from or to GM.
#include "isa/library/rows/a5/loops.hpp"
#include "isa/library/rows/pitches.hpp"
#include "isa/library/rows/scattered_rows.hpp"
#include "isa/library/rows/views.hpp"
#include "isa/ops/bursts.hpp"

namespace ptosim::isa::library::a5_transfers {
namespace {

constexpr Precondition kViewHoldsFractals{
    .text = "An NZ view has the tile's valid columns, and at least its valid rows.",
    .remedy = "give the view the tile's valid shape"};

/// The library takes the number of bursts from the view, and their length from the tile.
void check_bursts(Expansion& e, std::size_t on_chip, std::size_t in_gm) {
  const Tile& tile = e.op.tile(on_chip);
  const Window& window = e.op.window(in_gm);
  if (window.rank < 2 || tile.fractal_bytes == kScaleFractalBytes) return;
  if (window.layout == Layout::Nz || (tile.boxing != Boxing::None && tile.space == Space::Vec)) {
    if (window.rank < 4 || tile.valid_rows == 0) return;
    const Rect shape = folded_shape(window, Layout::Nz);
    e.require(kViewHoldsFractals, shape.rows >= tile.valid_rows,
              "the library moves all {} valid rows, but the view has {}", tile.valid_rows, shape.rows);
    return;
  }
  if (tile.boxing == Boxing::None) check_rows_of_view(e, on_chip, in_gm);
}

void load(Expansion& e) {
  check_bursts(e, kDst, kSrc);
  fill_last_blocks(e);
}

void store(Expansion& e) {
  const Tile& src = e.op.tile(kSrc);
  if (src.space != Space::Acc) return check_bursts(e, kSrc, kDst);
  note_pitch(e, kSrc, {src.stored_shape()[0], src.stored_shape()[1]}, e.valid(kSrc));
  check_view_of_sums(e);
}

/// A prefetch packs the view's rows at the start of dst. It takes a larger view in parts.
void prefetch(Expansion& e) {
  const Rect part = prefetched_part(e);
  if (e.op.space(kDst) == Space::Vec && !part.empty())
    e.load({1, round_up(part.rows * part.cols * size_of(e.op.dtype(kSrc)), kBlockBytes)}, e.area(kDst).with_bits(8));
}

void loadable(const CallForm& call) {
  require_same_size(call, kSrc, kDst);
  const Tile& tile = call.tile(kDst);
  if (size_of(tile.dtype) == 8 && tile.pad > Pad::Zero) throw invalid("64-bit elements have no pad but zero");
  if (tile.space != Space::Vec) return;
  require_layout(call, kDst, {layout_of(call.format)});
  const Window& view = call.window(kSrc);
  if (tile.layout() != Layout::Nd || is_packed(tile.dtype)) return;
  int64_t rows = 1;
  for (const Window::Dim& dim : std::span(view.dims).first(4)) rows = rows > 0 && dim.size > 0 ? rows * dim.size : 0;
  if (tile.valid_rows > 0 && rows > 0) require_equal(call.valid_rows(kDst), {rows, "src", "rows"});
  if (tile.valid_cols > 0 && view.dims[4].size > 0)
    require_equal(call.valid_cols(kDst), {view.dims[4].size, "src", "columns"});
}

void storable(const CallForm& call) {
  if (call.option("AtomicType") == 1) require_dtype(call, kDst, kAtomicTypes);
  const Tile& tile = call.tile(kSrc);
  if (tile.space == Space::Acc) return;
  require_same_size(call, kSrc, kDst);
  if (tile.rows > 1 && tile.cols > 1) require_layout(call, kSrc, {layout_of(call.format)});
}

/// The library compares the valid shapes of the types, in which a dynamic extent equals only another.
void indexable(const CallForm& call) {
  constexpr int32_t kByElements = 2;
  const bool gathers = call.op->name == "mgather";
  const Tile& data = call.tile(gathers ? kDst : kSrc);
  if (data.space != Space::Vec || data.boxing != Boxing::None) return;
  const Tile& indices = call.tile(2);
  if (call.attributes[0] == kByElements) {
    if (indices.valid_rows != data.valid_rows || indices.valid_cols != data.valid_cols)
      throw invalid("the type of {} must state the same valid shape as that of the data", call.name(2));
    return;
  }
  if (std::minmax<int64_t>({indices.valid_rows, indices.valid_cols}) != std::minmax<int64_t>({1, data.valid_rows}))
    throw invalid("the type of {} must state one valid row or column, with an index for each valid row", call.name(2));
  if (call.window(gathers ? kSrc : kDst).dims[4].size != data.valid_cols)
    throw invalid("the type of the table must state the valid columns of the data's type");
}

}  // namespace

std::vector<Row> rows() {
  // clang-format off
  return {
      {.ops = {"tload"}, .forms = {loadable}, .expand = load, .preconditions = {&kViewHoldsFractals}},
      {.ops = {"tstore"}, .forms = {storable}, .expand = store,
       .preconditions = {&kViewHoldsFractals, &kViewHasValidRows, &kViewOfSums, &kViewHoldsSums}},
      {.ops = {"tprefetch"}, .expand = prefetch},
      {.ops = {"mgather"}, .forms = {indexable}},
      {.ops = {"mscatter"}, .forms = {indexable}, .expand = require_index_per_row, .preconditions = {&kScattersRows}},
  };
  // clang-format on
}

}  // namespace ptosim::isa::library::a5_transfers
