// What A3's library makes of the ops that move tiles from or to GM.
#include "isa/library/rows/a3/fractals.hpp"
#include "isa/library/rows/scattered_rows.hpp"
#include "isa/library/rows/views.hpp"
#include "isa/ops/bursts.hpp"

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
constexpr Precondition kViewIsValidShape{
    .text =
        "The view's rows have the tile's valid length. As NZ, it has the tile's valid rows, or into UB at least those.",
    .remedy = "give the view the tile's valid shape"};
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
  e.require(kViewIsValidShape,
            on_chip != kDst || by_rows || tile.pad == Pad::Null || (burst.size - length) * size % kBlockBytes == 0,
            "the library pads for the view's {} elements, and not for the tile's {}", burst.size, length);
  e.require(kViewIsValidShape, (bursts.size <= 1 && tile.space == Space::Vec) || burst.size == length,
            "the library takes the gap between rows from the view's {} elements and their length from the tile's {}, "
            "so a board skews them",
            burst.size, length);
  check_rows_of_view(e, on_chip, in_gm);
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

void store(Expansion& e) {
  check_bursts(e, kSrc, kDst);
  const Tile& src = e.op.tile(kSrc);
  if (src.space != Space::Acc) return;
  note_pitch(e, kSrc, {src.stored_shape()[0], src.stored_shape()[1]}, e.valid(kSrc));
  check_view_of_sums(e);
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
  const Rect part = prefetched_part(e);
  e.require(kStrideFits, part.rows <= 1 || part.empty() || rows.stride >= part.cols,
            "the gap of {} elements between bursts does not fit the library's instruction", rows.stride - part.cols);
  e.load({1, part.rows * round_up(part.cols * size_of(view.dtype), kBlockBytes)}, e.area(kDst).with_bits(8));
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
