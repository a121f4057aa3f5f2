// What A3's library makes of the ops that move tiles from or to GM.
#include "isa/library/rows/a3/fractals.hpp"
#include "isa/library/rows/scattered_rows.hpp"
#include "isa/ops/bursts.hpp"

namespace ptosim::isa::library::a3_transfers {
namespace {

constexpr int64_t kMaxBursts = 4095;
constexpr DTypes kAtomicTypes = kFloats | DTypes{DType::I8, DType::I16, DType::I32};

constexpr Precondition kBurstsFit{.kind = Fault::Kind::FieldOverflow,
                                  .text = "One dimension of the view makes at most 4,095 bursts.",
                                  .remedy = "move the tile in parts"};
constexpr Precondition kStrideFits{
    .kind = Fault::Kind::FieldOverflow,
    .text =
        "The stride between bursts is at least their length. Into fractals it is below 65,536 elements, and otherwise "
        "in L1 it leaves a gap of whole blocks, below 2 MiB.",
    .remedy = "move one row at a time, or lay the tensor out with another stride"};
constexpr Precondition kBurstsOfBlocks{.kind = Fault::Kind::Misaligned,
                                       .text = "A tile in L1 without fractals moves whole blocks of each row.",
                                       .remedy = "make the valid columns a multiple of 32 bytes"};
constexpr Precondition kPadOfWords{
    .text = "A tile of 64-bit elements whose bursts end inside a block has no pad but zero.",
    .remedy = "pad with zero"};
constexpr Precondition kViewOfSums{
    .text =
        "The view of a stored accumulator has columns. As NZ of i32 it has fractals of 16, and as NZ of bytes the "
        "valid columns fill more than half of the last one.",
    .remedy = "skip an empty store, give fractals of i32 16 columns, and store bytes in multiples of 32 columns"};
constexpr Precondition kViewHoldsSums{
    .text =
        "The view of a stored accumulator has the tile's valid shape. Its rows lie equally far apart or, as NZ, its "
        "fractals adjoin.",
    .remedy = "give the view the tile's valid shape, and store each part of a view with gaps by itself"};
constexpr Precondition kViewIsValidShape{
    .text =
        "The view's rows have the tile's valid length. As NZ, it has the tile's valid rows, or into UB at least those.",
    .remedy = "give the view the tile's valid shape"};
constexpr Precondition kViewHasValidRows{.text = "A stored view has no more rows than the tile has valid ones.",
                                         .remedy = "give the view the tile's valid shape",
                                         .is_warning = true};

constexpr Precondition kIndicesApart{.kind = Fault::Kind::OperandOverlap,
                                     .text = "dst does not overlap idx, unless no element lies above its own index.",
                                     .remedy = "give dst bytes of its own"};

/// Checks the fields of a transfer whose bursts are the tile's rows or columns.
void check_bursts(Expansion& e, std::size_t on_chip, std::size_t in_gm) {
  const Tile& tile = e.op.tile(on_chip);
  const Window& window = e.op.window(in_gm);
  if (window.rank < 2) return;
  const int64_t size = size_of(tile.dtype);
  const bool by_rows = burst_order(tile) == Order::RowMajor;
  if ((by_rows ? tile.valid_cols : tile.valid_rows) == 0) return;
  if (window.layout == Layout::Nz || (tile.boxing != Boxing::None && tile.space == Space::Vec)) {
    if (window.rank < 4 || tile.space == Space::Acc) return;
    const int64_t rows = folded_shape(window, Layout::Nz).rows;
    if (tile.space == Space::Vec && on_chip == kDst) {
      e.require(kViewIsValidShape, rows >= tile.valid_rows, "the library loads all {} valid rows from a view of {}",
                tile.valid_rows, rows);
      return;
    }
    const Window::Dim& columns = window.dims[window.rank - 4];
    const int64_t gap = columns.stride * size / kBlockBytes - tile.valid_rows;
    e.require(kStrideFits, tile.space == Space::Vec || columns.size <= 1 || (gap >= 0 && gap <= UINT16_MAX),
              "the library passes the gap of {} blocks in 16 bits", gap);
    e.require(kViewIsValidShape,
              rows == tile.valid_rows || tile.valid_rows == 0 ||
                  (on_chip != kDst && columns.size <= 1 && rows > tile.valid_rows),
              "the library takes the {} rows of the view for the tile's {} valid ones, so a board skews them", rows,
              tile.valid_rows);
    return;
  }
  const Window::Dim& bursts = window.dims[window.rank - (by_rows ? 2 : 1)];
  const Window::Dim& burst = window.dims[window.rank - (by_rows ? 1 : 2)];
  const int64_t length = by_rows ? tile.valid_cols : tile.valid_rows;
  const int64_t valid_bursts = by_rows ? tile.valid_rows : tile.valid_cols;
  if (on_chip == kDst && is_loaded_as_fractals(tile)) {
    e.require(kStrideFits, bursts.size <= 1 || bursts.stride <= UINT16_MAX,
              "the library passes the stride of {} elements in 16 bits, so a board steps {}", bursts.stride,
              bursts.stride % 65536);
    return;
  }
  if (tile.space == Space::Acc) return;
  e.require(kBurstsFit, bursts.size <= kMaxBursts, "the library passes the {} bursts in 12 bits", bursts.size);
  const int64_t gap = (bursts.stride - burst.size) * size;
  const bool gap_fits =
      gap >= 0 &&
      (tile.space == Space::Vec ? gap <= UINT32_MAX : gap % kBlockBytes == 0 && gap / kBlockBytes <= UINT16_MAX);
  e.require(kStrideFits, bursts.size <= 1 || gap_fits,
            "the gap of {} bytes between bursts does not fit the library's instruction", gap);
  e.require(kBurstsOfBlocks, tile.space == Space::Vec || length * size % kBlockBytes == 0,
            "the library drops the last {} bytes of each burst", length * size % kBlockBytes);
  const Rect shape = folded_shape(window, by_rows ? Layout::Nd : Layout::Dn);
  const int64_t all_bursts = by_rows ? shape.rows : shape.cols;
  e.require(kViewIsValidShape,
            on_chip != kDst || by_rows || tile.pad == Pad::Null || (burst.size - length) * size % kBlockBytes == 0,
            "the library pads for the view's {} elements, and not for the tile's {}", burst.size, length);
  e.require(kViewIsValidShape, (bursts.size <= 1 && tile.space == Space::Vec) || burst.size == length,
            "the library takes the gap between rows from the view's {} elements and their length from the tile's {}, "
            "so a board skews them",
            burst.size, length);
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

/// Adds the rest of each burst's last block in UB. Without a pad, it gets the burst's first element.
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
  e.require(kPadOfWords, size < 8 || tile.pad <= Pad::Zero,
            "the library pads with words of 32 bits, so a board gives another value");
  if (tile.pad != Pad::Null) return;
  e.effects.excess.push_back({kDst,
                              {tile.address + used, round_up(used, kBlockBytes) - used, bursts, pitch},
                              Excess::Content::FirstElement,
                              {tile.address, std::min<int64_t>(size, 4), bursts, pitch}});
}

/// A load makes fractals in L1 of the whole view, however far they leave the tile.
void note_fractals_past_the_tile(Expansion& e) {
  const Tile& tile = e.op.tile(kDst);
  const Window& view = e.op.window(kSrc);
  const bool by_rows = burst_order(tile) == Order::RowMajor;
  if (!is_loaded_as_fractals(tile) || tile.is_subview() || view.layout == Layout::Nz || is_packed(tile.dtype) ||
      e.valid(kDst).empty())
    return;
  const Rect shape = folded_shape(view, by_rows ? Layout::Nd : Layout::Dn);
  const int64_t blocks = ceil_div(by_rows ? shape.cols : shape.rows, elements_per_block(tile.dtype));
  const int64_t pitch = (by_rows ? tile.rows : tile.cols) * kBlockBytes;
  const int64_t run = (by_rows ? shape.rows : shape.cols) * kBlockBytes;
  const int64_t inside = tile.span_bytes() / pitch;
  if (blocks <= inside || run == 0) return;
  const int64_t end = tile.address + tile.span_bytes();
  e.effects.overruns.push_back({kDst, {tile.address, end}, {{end, run, blocks - inside, pitch}}});
}

void load(Expansion& e) {
  check_bursts(e, kDst, kSrc);
  note_fractals_past_the_tile(e);
  fill_last_blocks(e);
}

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
void check_view_of_sums(Expansion& e) {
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

void store(Expansion& e) {
  check_bursts(e, kSrc, kDst);
  const Tile& src = e.op.tile(kSrc);
  if (src.space != Space::Acc) return;
  note_pitch(e, kSrc, {src.stored_shape()[0], src.stored_shape()[1]}, e.valid(kSrc));
  const Window& view = e.op.window(kDst);
  const int64_t cols = view.dims[view.rank - 1].size;
  if (!e.require(kViewOfSums, cols != 0, "the library divides by the view's 0 columns")) return;
  check_view_of_sums(e);
  e.require(kViewOfSums, view.layout != Layout::Nz || view.dtype != DType::I32 || cols == kFractalRows,
            "the fixpipe writes fractals of 16 columns, and the view has {}", cols);
  const bool is_half_full = ceil_div(src.valid_cols, kFractalRows) % 2 != 0;
  e.require(kViewOfSums, view.layout != Layout::Nz || size_of(view.dtype) > 1 || !is_half_full || src.valid_rows <= 1,
            "the {} valid columns fill only half of the last fractals, so a board stores those with rows of 16 bytes",
            src.valid_cols);
}

void gather(Expansion& e) {
  constexpr std::size_t kIndices = 2;
  constexpr int32_t kByRows = 1;
  constexpr int32_t kZeroOutside = 3;
  const Rect region = e.valid(kDst);
  if (e.op.space(kDst) != Space::Vec || e.op.tile(kDst).layout() != Layout::Nd || region.empty()) return;
  const Area dst = e.area(kDst);
  const Area indices = e.area(kIndices);
  const bool by_rows = e.op.attributes[0] == kByRows;
  const int64_t used = region.cols * dst.bits / 8;
  const int64_t pitch = region.rows > 1 ? dst.pitch : 0;
  const StridedRange written{dst.address, by_rows ? round_up(used, kBlockBytes) : used, region.rows, pitch};
  const StridedRange read = by_rows ? StridedRange{indices.address, 4 * region.rows}
                                    : StridedRange{indices.address, 4 * region.cols, region.rows, indices.pitch};
  // The last row is loaded once all indices are read. An element may replace its own index, or an earlier one.
  StridedRange early = written;
  if (by_rows || dst.address <= indices.address) --early.count;
  if (!by_rows && dst.address <= indices.address) early.begin += pitch;
  const bool is_in_place = !by_rows && dst.address <= indices.address && pitch <= indices.pitch;
  e.require(kIndicesApart, is_in_place || early.count == 0 || !first_overlap(early, read),
            "the library may overwrite indices before it has read them");
  if (!by_rows || used == written.run) return;
  // Each row is a load of its own, except that the scalar unit writes a row of zeros.
  e.effects.excess.push_back(
      {kDst,
       {dst.address + used, written.run - used, region.rows, pitch},
       e.op.attributes[1] == kZeroOutside ? Excess::Content::Garbage : Excess::Content::FirstElement,
       {dst.address, dst.bits / 8, region.rows, pitch}});
}

/// A prefetch packs the view's rows, each in whole blocks, at the start of dst. It takes a larger view in parts.
void prefetch(Expansion& e) {
  const Window& view = e.op.window(kSrc);
  if (e.op.space(kDst) != Space::Vec || view.rank < 2) return;
  const Window::Dim& rows = view.dims[view.rank - 2];
  const int64_t cols = view.dims[view.rank - 1].size;
  const Rect type = e.declared(kDst);
  const Rect part = rows.size * cols <= type.rows * type.cols
                        ? Rect{rows.size, cols}
                        : Rect{std::min(rows.size, type.rows), std::min(cols, type.cols)};
  e.require(kStrideFits, part.rows <= 1 || part.empty() || rows.stride >= part.cols,
            "the gap of {} elements between bursts does not fit the library's instruction", rows.stride - part.cols);
  e.load({1, part.rows * round_up(part.cols * size_of(view.dtype), kBlockBytes)}, e.area(kDst).with_bits(8));
}

Layout layout_of(Format format) {
  return format == Format::NZ ? Layout::Nz : format == Format::DN ? Layout::Dn : Layout::Nd;
}

/// Requires the type of an NZ view to state fractals of 16 rows, with one of these numbers of columns.
void require_static_fractals(const CallForm& call, std::size_t view, std::initializer_list<int64_t> widths) {
  const Window& window = call.window(view);
  if (window.dims[3].size != kFractalRows || std::ranges::count(widths, window.dims[4].size) == 0)
    throw invalid("the Shape of an NZ view must end in the static sizes 16 and {}", *widths.begin());
}

void loadable(const CallForm& call) {
  require_same_size(call, kSrc, kDst);
  const Tile& tile = call.tile(kDst);
  const Layout plain = layout_of(call.format);
  const bool converts = tile.space == Space::Mat && plain != Layout::Nz && size_of(tile.dtype) < 8;
  require_layout(call, kDst, {plain, !converts ? plain : plain == Layout::Nd ? Layout::Nz : Layout::Zn});
  if (size_of(tile.dtype) == 8) require_layout(call, kDst, {Layout::Nd, Layout::Dn});
  if (tile.space == Space::Vec && plain == Layout::Nd && tile.rows > kMaxBursts)
    throw invalid("dst has {} rows; the library loads at most {}", tile.rows, kMaxBursts);
  if (plain == Layout::Nz) return require_static_fractals(call, kSrc, {elements_per_block(tile.dtype)});
  const auto outer = std::span(call.window(kSrc).dims).first(3);
  if (is_loaded_as_fractals(tile) && std::ranges::count(outer, 1, &Window::Dim::size) != 3)
    throw invalid("to load fractals or a vector into L1, the view's Shape must start with the static sizes 1, 1, 1");
}

void storable(const CallForm& call) {
  if (call.option("AtomicType") == 1) require_dtype(call, kDst, kAtomicTypes);
  const Tile& tile = call.tile(kSrc);
  if (tile.space == Space::Acc) {
    if (call.format == Format::DN) throw invalid("the library cannot store an accumulator as DN");
    // A store of i32 as f16 compiles without quantisation too, so only a run refuses that.
    if (tile.dtype != DType::I32 || call.dtype(kDst) != DType::F16) require_type_of_sums(call);
    const int64_t block = elements_per_block(call.dtype(kDst));
    if (call.format == Format::NZ) require_static_fractals(call, kDst, {std::max(block, kFractalRows), block});
    return;
  }
  require_same_size(call, kSrc, kDst);
  const bool is_wide = size_of(tile.dtype) == 8;
  if (is_wide || (tile.rows > 1 && tile.cols > 1)) require_layout(call, kSrc, {layout_of(call.format)});
  if (is_wide) require_layout(call, kSrc, {Layout::Nd, Layout::Dn});
  if (tile.layout() == Layout::Nz) require_static_fractals(call, kDst, {elements_per_block(tile.dtype)});
}

void indices_by_rows(const CallForm& call) {
  require_dtype(call, 2, kInt32);
  require_one_type(call, kSrc, kDst);
  if (call.space(2) != Space::Vec) return;
  require_layout(call, 2, {Layout::Nd});
  const std::size_t on_chip = call.space(kDst) == Space::Gm ? kSrc : kDst;
  require_layout(call, on_chip, {call.format == Format::NZ ? Layout::Nz : Layout::Nd});
  const Tile& data = call.tile(on_chip);
  const Tile& indices = call.tile(2);
  constexpr int32_t kByElements = 2;
  if (call.attributes[0] == kByElements) return require_same_valid_shape(call, 2, on_chip);
  const bool is_static = std::min({data.valid_rows, indices.valid_rows, indices.valid_cols}) > 0;
  if (is_static && (indices.valid_rows != 1 || indices.valid_cols != data.valid_rows))
    throw invalid("to move {0} rows, idx must have the valid shape 1x{0}", data.valid_rows);
}

void addable(const CallForm& call) {
  constexpr std::size_t kAtomicOp = 2;
  if (call.attributes[kAtomicOp] > 1) throw invalid("on a3, the only atomic op is add");
  if (call.attributes[kAtomicOp] == 1) require_dtype(call, kDst, kAtomicTypes);
}

}  // namespace

std::vector<Row> rows() {
  // clang-format off
  return {
      {.ops = {"tload"}, .forms = {loadable}, .expand = load,
       .preconditions = {&kBurstsFit, &kStrideFits, &kBurstsOfBlocks, &kViewIsValidShape, &kPadOfWords}},
      {.ops = {"tstore"}, .forms = {storable}, .expand = store,
       .preconditions = {&kBurstsFit, &kStrideFits, &kBurstsOfBlocks, &kViewIsValidShape, &kViewHasValidRows,
                         &kViewOfSums, &kViewHoldsSums}},
      {.ops = {"tprefetch"}, .expand = prefetch, .preconditions = {&kStrideFits}},
      {.ops = {"mgather"}, .forms = {indices_by_rows}, .expand = gather, .preconditions = {&kIndicesApart}},
      {.ops = {"mscatter"}, .forms = {indices_by_rows, addable}, .expand = require_index_per_row,
       .preconditions = {&kScattersRows}},
  };
  // clang-format on
}

}  // namespace ptosim::isa::library::a3_transfers
