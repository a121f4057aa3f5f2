// What A3's library makes of the ops that move tiles from or to GM.
#include "isa/library/rows/a3/fractals.hpp"
#include "isa/library/rows/scattered_rows.hpp"

namespace ptosim::isa::library::a3_transfers {
namespace {

constexpr int64_t kMaxBursts = 4095;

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
    .text = "The view of a stored accumulator has columns and, as NZ of i32, fractals of 16.",
    .remedy = "skip an empty store, and give fractals of i32 16 columns"};
constexpr Precondition kViewIsValidShape{
    .text = "The view's rows have the tile's valid length. As NZ, except into UB, it has the tile's valid rows.",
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
  const bool by_rows = tile.boxing == Boxing::None ? tile.order == Order::RowMajor : tile.boxing == Boxing::RowMajor;
  if ((by_rows ? tile.valid_cols : tile.valid_rows) == 0) return;
  if (window.layout == Layout::Nz || (tile.boxing != Boxing::None && tile.space == Space::Vec)) {
    if (window.rank < 4 || tile.space == Space::Acc || (tile.space == Space::Vec && on_chip == kDst)) return;
    const Window::Dim& columns = window.dims[window.rank - 4];
    const int64_t gap = columns.stride * size / kBlockBytes - tile.valid_rows;
    e.require(kStrideFits, tile.space == Space::Vec || columns.size <= 1 || (gap >= 0 && gap <= UINT16_MAX),
              "the library passes the gap of {} blocks in 16 bits", gap);
    const int64_t rows = folded_shape(window, Layout::Nz).rows;
    e.require(kViewIsValidShape,
              rows == tile.valid_rows || tile.valid_rows == 0 || (on_chip != kDst && columns.size <= 1),
              "the library takes the {} rows of the view for the tile's {} valid ones, so a board skews them", rows,
              tile.valid_rows);
    return;
  }
  const Window::Dim& bursts = window.dims[window.rank - (by_rows ? 2 : 1)];
  const Window::Dim& burst = window.dims[window.rank - (by_rows ? 1 : 2)];
  const int64_t length = by_rows ? tile.valid_cols : tile.valid_rows;
  const int64_t valid_bursts = by_rows ? tile.valid_rows : tile.valid_cols;
  const bool is_vector = tile.boxing == Boxing::None && (by_rows ? tile.rows : tile.cols) == 1;
  if (tile.space == Space::Mat && on_chip == kDst && (tile.boxing != Boxing::None || is_vector)) {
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

void load(Expansion& e) {
  check_bursts(e, kDst, kSrc);
  fill_last_blocks(e);
}

void store(Expansion& e) {
  check_bursts(e, kSrc, kDst);
  const Tile& src = e.op.tile(kSrc);
  if (src.space != Space::Acc) return;
  note_pitch(e, kSrc, {src.stored_shape()[0], src.stored_shape()[1]}, e.valid(kSrc));
  const Window& view = e.op.window(kDst);
  const int64_t cols = view.dims[view.rank - 1].size;
  e.require(kViewOfSums, cols != 0, "the library divides by the view's 0 columns");
  e.require(kViewOfSums, view.layout != Layout::Nz || view.dtype != DType::I32 || cols == kFractalRows,
            "the fixpipe writes fractals of 16 columns, and the view has {}", cols);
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

void loadable(const CallForm& call) {
  require_same_size(call, kSrc, kDst);
  const Tile& tile = call.tile(kDst);
  const Layout plain = layout_of(call.format);
  const bool converts = tile.space == Space::Mat && plain != Layout::Nz && size_of(tile.dtype) < 8;
  require_layout(call, kDst, {plain, !converts ? plain : plain == Layout::Nd ? Layout::Nz : Layout::Zn});
  if (size_of(tile.dtype) == 8) require_layout(call, kDst, {Layout::Nd, Layout::Dn});
  if (tile.space == Space::Vec && plain == Layout::Nd && tile.rows > kMaxBursts)
    throw invalid("dst has {} rows; the library loads at most {}", tile.rows, kMaxBursts);
}

void storable(const CallForm& call) {
  if (call.option("AtomicType") == 1) require_dtype(call, kDst, kFloats | DTypes{DType::I8, DType::I16, DType::I32});
  const Tile& tile = call.tile(kSrc);
  if (tile.space == Space::Acc) {
    if (call.format == Format::DN) throw invalid("the library cannot store an accumulator as DN");
    return;
  }
  require_same_size(call, kSrc, kDst);
  const bool is_wide = size_of(tile.dtype) == 8;
  if (is_wide || (tile.rows > 1 && tile.cols > 1)) require_layout(call, kSrc, {layout_of(call.format)});
  if (is_wide) require_layout(call, kSrc, {Layout::Nd, Layout::Dn});
}

void indices_by_rows(const CallForm& call) {
  require_dtype(call, 2, kInt32);
  require_one_type(call, kSrc, kDst);
  if (call.space(2) != Space::Vec) return;
  require_layout(call, 2, {Layout::Nd});
  const std::size_t on_chip = call.space(kDst) == Space::Gm ? kSrc : kDst;
  const Tile& data = call.tile(on_chip);
  const Tile& indices = call.tile(2);
  constexpr int32_t kByElements = 2;
  if (call.attributes[0] == kByElements) return require_same_valid_shape(call, 2, on_chip);
  const bool is_static = std::min({data.valid_rows, indices.valid_rows, indices.valid_cols}) > 0;
  if (is_static && (indices.valid_rows != 1 || indices.valid_cols != data.valid_rows))
    throw invalid("to move {0} rows, idx must have the valid shape 1x{0}", data.valid_rows);
}

}  // namespace

std::vector<Row> rows() {
  // clang-format off
  return {
      {.ops = {"tload"}, .forms = {loadable}, .expand = load,
       .preconditions = {&kBurstsFit, &kStrideFits, &kBurstsOfBlocks, &kViewIsValidShape, &kPadOfWords}},
      {.ops = {"tstore"}, .forms = {storable}, .expand = store,
       .preconditions = {&kBurstsFit, &kStrideFits, &kBurstsOfBlocks, &kViewIsValidShape, &kViewHasValidRows,
                         &kViewOfSums}},
      {.ops = {"tprefetch"}, .expand = prefetch, .preconditions = {&kStrideFits}},
      {.ops = {"mgather"}, .forms = {indices_by_rows}, .expand = gather, .preconditions = {&kIndicesApart}},
      {.ops = {"mscatter"}, .forms = {indices_by_rows}, .expand = require_index_per_row,
       .preconditions = {&kScattersRows}},
  };
  // clang-format on
}

}  // namespace ptosim::isa::library::a3_transfers
