#include "isa/library/rows/views.hpp"

#include <algorithm>

#include "isa/ops/bursts.hpp"

namespace ptosim::isa::library {
namespace {

/// Returns whether the view's first `count` elements in the dimensions before `end` lie `stride` elements apart.
bool steps_evenly(const Window& view, std::size_t end, int64_t count, int64_t stride) {
  for (int64_t reached = 1; end > 0 && reached < count; --end) {
    const Window::Dim& dim = view.dims[end - 1];
    if (dim.size > 1 && (dim.stride % reached != 0 || dim.stride / reached != stride)) return false;
    reached *= std::clamp<int64_t>(dim.size, 1, count);
  }
  return true;
}

/// The fixpipe gets the tile's valid shape, and only one stride from the view.
void check_strides_of_sums(Expansion& e) {
  const Window& view = e.op.window(kDst);
  const Rect sums = e.valid(kSrc);
  const bool in_fractals = view.layout == Layout::Nz;
  // The window of an image is made to fit the tile, and is the only one in C++ with four dimensions.
  if (sums.empty() || view.rank < (in_fractals ? 4 : 2) || (view.rank == 4 && e.op.in_library())) return;
  const Rect shape = folded_shape(view, in_fractals ? Layout::Nz : Layout::Nd);
  const int64_t cols = view.dims[view.rank - 1].size;
  if (!e.require(kViewHoldsSums, shape.rows >= sums.rows && (!in_fractals || shape.cols >= sums.cols),
                 "the library stores all {}x{} valid elements into a view of {}x{}", sums.rows, sums.cols, shape.rows,
                 shape.cols))
    return;
  if (in_fractals) {
    e.require(kViewHoldsSums,
              steps_evenly(view, view.rank - 1, sums.rows, cols) &&
                  steps_evenly(view, view.rank - 3, ceil_div(sums.cols, cols),
                               std::min<int64_t>(shape.rows, INT32_MAX) * std::min<int64_t>(cols, INT32_MAX)),
              "the library ignores the view's strides, so a board stores the fractals with no gaps");
    return;
  }
  e.require(kViewHoldsSums, sums.cols / cols == 1,
            "the library divides the {} valid columns by the view's {}, so a board stores {} matrices", sums.cols, cols,
            sums.cols / cols);
  e.require(kViewHoldsSums, steps_evenly(view, view.rank - 1, sums.rows, view.dims[view.rank - 2].stride),
            "the library takes one stride for all rows, so a board stores some in other places");
}

}  // namespace

void check_rows_of_view(Expansion& e, std::size_t on_chip, std::size_t in_gm) {
  const Tile& tile = e.op.tile(on_chip);
  const int64_t size = size_of(tile.dtype);
  const bool by_rows = burst_order(tile) == Order::RowMajor;
  const Rect shape = folded_shape(e.op.window(in_gm), by_rows ? Layout::Nd : Layout::Dn);
  const int64_t all_bursts = by_rows ? shape.rows : shape.cols;
  const int64_t valid_bursts = by_rows ? tile.valid_rows : tile.valid_cols;
  const int64_t length = by_rows ? tile.valid_cols : tile.valid_rows;
  if (length == 0) return;
  e.require(kViewHasValidRows, on_chip == kDst || all_bursts <= valid_bursts,
            "the library stores all {} rows of the view, of which the tile has {} valid ones", all_bursts,
            valid_bursts);
  const int64_t pitch = (by_rows ? e.declared(on_chip).cols : e.declared(on_chip).rows) * size;
  if (on_chip == kDst && !tile.is_subview() && all_bursts > (by_rows ? tile.rows : tile.cols)) {
    const int64_t bytes = round_up(length * size, kBlockBytes);
    const StridedRange rows = bytes < pitch ? StridedRange{tile.address, bytes, all_bursts, pitch}
                                            : StridedRange{tile.address, all_bursts * pitch};
    e.effects.overruns.push_back({kDst, {tile.address, tile.address + tile.span_bytes()}, {rows}});
  }
}

void fill_last_blocks(Expansion& e) {
  const Tile& tile = e.op.tile(kDst);
  if (tile.space != Space::Vec || tile.boxing != Boxing::None || is_packed(tile.dtype)) return;
  const bool by_rows = tile.order == Order::RowMajor;
  const Rect shape = folded_shape(e.op.window(kSrc), tile.layout());
  const int64_t size = size_of(tile.dtype);
  const int64_t used = (by_rows ? tile.valid_cols : tile.valid_rows) * size;
  const int64_t bursts = by_rows ? shape.rows : shape.cols;
  const int64_t pitch = bursts > 1 ? (by_rows ? e.declared(kDst).cols : e.declared(kDst).rows) * size : 0;
  if (used % kBlockBytes == 0 || bursts == 0) return;
  e.require(kPadOfWords, !e.op.on_a3() || size < 8 || tile.pad <= Pad::Zero,
            "the library pads with words of 32 bits, so a board gives another value");
  if (tile.pad != Pad::Null) return;
  e.effects.excess.push_back({kDst,
                              {tile.address + used, round_up(used, kBlockBytes) - used, bursts, pitch},
                              Excess::Content::FirstElement,
                              {tile.address, std::min<int64_t>(size, 4), bursts, pitch}});
}

void require_fill_of_bytes(Expansion& e) {
  e.require(kFillOfBytes, e.op.dtype(kDst) != DType::I8 || e.op.scalar(1).as(DType::I8).integer() >= -1,
            "the library extends the sign as it pairs the bytes, so a board sets every second one to -1");
}

void check_view_of_sums(Expansion& e) {
  const Tile& src = e.op.tile(kSrc);
  const Window& view = e.op.window(kDst);
  const int64_t cols = view.dims[view.rank - 1].size;
  if (!e.require(kViewOfSums, cols != 0, "the library divides by the view's 0 columns")) return;
  check_strides_of_sums(e);
  e.require(kViewOfSums, view.layout != Layout::Nz || view.dtype != DType::I32 || cols == kFractalRows,
            "the fixpipe writes fractals of 16 columns, and the view has {}", cols);
  const bool is_half_full = ceil_div(src.valid_cols, kFractalRows) % 2 != 0;
  e.require(kViewOfSums, view.layout != Layout::Nz || size_of(view.dtype) > 1 || !is_half_full || src.valid_rows <= 1,
            "the {} valid columns fill only half of the last fractals, so a board stores those with rows of 16 bytes",
            src.valid_cols);
}

Rect prefetched_part(const Expansion& e) {
  const Window& view = e.op.window(kSrc);
  if (view.rank < 2) return {};
  const Rect all{view.dims[view.rank - 2].size, view.dims[view.rank - 1].size};
  const Rect type = e.declared(kDst);
  return all.rows * all.cols <= type.rows * type.cols
             ? all
             : Rect{std::min(all.rows, type.rows), std::min(all.cols, type.cols)};
}

Layout layout_of(Format format) {
  return format == Format::NZ ? Layout::Nz : format == Format::DN ? Layout::Dn : Layout::Nd;
}

}  // namespace ptosim::isa::library
