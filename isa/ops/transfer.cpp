// Ops that move a tile from or to GM.
#include "isa/ops/bursts.hpp"
#include "isa/ops/fixpipe.hpp"
#include "isa/ops/lanes.hpp"
#include "isa/ops/padding.hpp"

namespace ptosim::isa::transfer_ops {
namespace {

constexpr std::size_t kSrc = 1;
constexpr std::size_t kFp = 2;
constexpr std::size_t kAtomicAttribute = 1;
constexpr std::size_t kPhaseAttribute = 2;

/// How the window's dimensions map to the tile's rows and columns.
Layout fold_for(const Tile& tile, const Window& window, bool stores) {
  if (window.layout != Layout::Nd) return window.layout;
  const bool holds_scales = tile.dtype == DType::F8E8M0 && tile.space == Space::Mat;
  if (holds_scales && (tile.layout() == Layout::Nn || (tile.layout() == Layout::Zz && tile.rows > 1)))
    return tile.layout();
  // Only L1's loads and the fixpipe convert between fractals and rows.
  const bool keeps_fractals =
      tile.boxing != Boxing::None && (tile.space == Space::Vec || (tile.space == Space::Mat && stores));
  if (keeps_fractals && (window.rank < 4 || tile.layout() != Layout::Nz)) {
    throw invalid(
        "this fractal tile moves as it is, so it must be NZ, and its view must have the dimensions of an NZ tensor");
  }
  if (keeps_fractals) return Layout::Nz;
  return burst_order(tile) == Order::RowMajor ? Layout::Nd : Layout::Dn;
}

/// Returns a window of dense fractals for a matrix of MX scales in GM. ptoas assumes that layout, whatever the view's
/// strides.
Window scale_fractals(const Window& matrix, const Rect& shape, Layout fold) {
  const auto units = [](int64_t side, int64_t unit) { return ceil_div(std::min<int64_t>(side, INT32_MAX), unit); };
  const int64_t blocks = units(fold == Layout::Zz ? shape.rows : shape.cols, kFractalRows);
  const int64_t pairs = units(fold == Layout::Zz ? shape.cols : shape.rows, 2);
  return {matrix.dtype,
          matrix.corner(),
          4,
          {{{blocks, pairs * kScaleFractalBytes, 0, blocks},
            {pairs, kScaleFractalBytes, 0, pairs},
            {kFractalRows, 2, 0, kFractalRows},
            {2, 1, 0, 2}}}};
}

/// Throws a Fault unless each burst is contiguous in GM. DMA engines take a stride between bursts, but none inside one.
void require_contiguous_bursts(const Tile& tile, const Window& window, const Rect& rect, bool may_transpose) {
  if (rect.empty()) return;
  const bool rows_contiguous = rect.cols == 1 || window.dims[window.rank - 1].stride == 1;
  const bool cols_contiguous = rect.rows == 1 || (window.rank > 1 && window.dims[window.rank - 2].stride == 1);
  const bool by_rows = burst_order(tile) == Order::RowMajor;
  if (may_transpose ? rows_contiguous || cols_contiguous : by_rows ? rows_contiguous : cols_contiguous) return;
  throw invalid("the tile is moved a {0} at a time, so the view needs stride 1 along each {0}",
                by_rows ? "row" : "column");
}

/// Returns a tile without fractals that has at least the bursts of `rect`, however far they leave the given one.
Tile with_room_for(Tile tile, const Rect& rect) {
  constexpr int64_t kMostBursts = 1 << 16;
  int64_t& bursts = tile.order == Order::RowMajor ? tile.rows : tile.cols;
  bursts = std::max(bursts, std::min(tile.order == Order::RowMajor ? rect.rows : rect.cols, kMostBursts));
  return tile;
}

/// A transfer moves the tile's valid region, but no more bursts than the window has.
void plan_transfer(const Instruction& op, Plan& plan, std::size_t on_chip, std::size_t in_gm) {
  const Tile& tile = op.tile(on_chip);
  Window window = op.window(in_gm);
  const Layout fold = fold_for(tile, window, in_gm == kDst);
  if ((fold == Layout::Zz || fold == Layout::Nn) && (window.rank == 2 || window.layout != fold)) {
    const Rect scales = window.layout == fold ? folded_shape(window, Layout::Nd) : Rect{tile.rows, tile.cols};
    plan.uses[in_gm].seen_as = window = scale_fractals(window, scales, fold);
  }
  const bool by_rows = burst_order(tile) == Order::RowMajor;
  const bool in_fractals = fold != Layout::Nd && fold != Layout::Dn;
  const Rect shape = folded_shape(window, fold);
  Rect& rect = plan.uses[on_chip].rect;
  // Fractals of scales move whole, whatever is valid.
  if (in_gm != kDst && (fold == Layout::Zz || fold == Layout::Nn)) rect = {tile.rows, tile.cols};
  // The library takes the number of bursts from the window, and ignores the valid shape.
  const bool takes_window = tile.space != Space::Acc;
  if (takes_window && !in_fractals && (by_rows ? rect.cols : rect.rows) != 0) {
    (by_rows ? rect.rows : rect.cols) = by_rows ? shape.rows : shape.cols;
    if (tile.boxing == Boxing::None) plan.uses[on_chip].seen_as = with_room_for(tile, rect);
  }
  // The window also gives the columns of whatever moves as NZ fractals and, on A3, into them.
  const bool makes_fractals = tile.boxing != Boxing::None || (in_gm != kDst && is_loaded_as_fractals(tile));
  if ((op.on_a3() || fold == Layout::Nz) && takes_window && makes_fractals && !rect.empty())
    (by_rows ? rect.cols : rect.rows) = by_rows ? shape.cols : shape.rows;
  // The window limits the number of bursts and, for L1, their length as well.
  if (by_rows || tile.space == Space::Mat) rect.rows = std::min(rect.rows, shape.rows);
  if (!by_rows || tile.space == Space::Mat || in_fractals) rect.cols = std::min(rect.cols, shape.cols);
  // Outside L1, a burst has the tile's length even if the window is shorter, and only the view bounds it.
  if (!in_fractals && (by_rows || window.rank > 1) && (rect.rows > shape.rows || rect.cols > shape.cols) &&
      !shape.empty()) {
    window.dims[window.rank - (by_rows ? 1 : 2)].size = by_rows ? rect.cols : rect.rows;
    plan.uses[in_gm].seen_as = window;
  }
  plan.uses[in_gm].rect = rect;
  plan.uses[in_gm].fold = fold;
  const bool may_transpose = op.arch == Arch::A5 && tile.space != Space::Vec && tile.boxing != Boxing::None;
  if (!in_fractals) require_contiguous_bursts(tile, window, rect, may_transpose);
}

/// Whether a load fills each burst up to the end of its last block.
bool fills_blocks(const Tile& tile, Layout fold, Arch arch) {
  if (tile.space == Space::Vec) return tile.pad != Pad::Null;
  if (tile.boxing != Boxing::None) return fold != Layout::Nz;
  return arch == Arch::A5 || is_loaded_as_fractals(tile);
}

void plan_load(const Instruction& op, Plan& plan) {
  if (op.space(kDst) == Space::Scaling)
    throw invalid("the library cannot load into scaling; load into mat, and tmov from there");
  plan_transfer(op, plan, kDst, kSrc);
  const Tile& tile = op.tile(kDst);
  Rect& rect = plan.uses[kDst].rect;
  const Layout fold = plan.uses[kSrc].fold;
  if (fills_blocks(tile, fold, op.arch)) {
    // A block of scales is a fractal: a pair from each of 16 rows or columns.
    const bool holds_scales = fold == Layout::Zz || fold == Layout::Nn;
    const bool by_rows = (burst_order(tile) == Order::RowMajor) != holds_scales;
    int64_t& burst = by_rows ? rect.cols : rect.rows;
    burst = std::min(round_up(burst, holds_scales ? kFractalRows : elements_per_block(tile.dtype)),
                     by_rows ? tile.cols : tile.rows);
  }
  const bool takes_pad = tile.space == Space::Vec || (!op.on_a3() && tile.boxing == Boxing::None);
  plan.uses[kPadValue].seen_as = takes_pad ? pad_value(tile) : Scalar{tile.dtype};
}

void plan_store(const Instruction& op, Plan& plan) {
  plan_transfer(op, plan, kSrc, kDst);
  plan_fixpipe(op, plan, kFp);
  if (op.attributes[kAtomicAttribute] != 0) plan.uses[kDst].role = Role::Atomic;
  if (op.space(kSrc) == Space::Acc) plan.phase = static_cast<Phase>(op.attributes[kPhaseAttribute]);
}

void store(const Call& call) {
  const View& dst = call.views[kDst];
  if (call.attributes[kAtomicAttribute] == 0) return copy_through_fixpipe(call, kFp, dst, call.views[kSrc]);
  // The fixpipe rounds an accumulator to the stored type before the add.
  const TempMatrix addends(dst.dtype(), dst.rows(), dst.cols());
  copy_through_fixpipe(call, kFp, *addends, call.views[kSrc]);
  combine_views<Add>(dst, dst, *addends);
}

void loadable(const Instruction& op) {
  require_same_size(op, kSrc, kDst);
  if (op.on_a3() && is_narrow_float(op.dtype(kDst))) throw invalid("a3 has no {}", name_of(op.dtype(kDst)));
  if (!op.on_a3() && op.space(kDst) == Space::Vec) require_layout(op, kDst, {Layout::Nd, Layout::Dn, Layout::Nz});
}

void storable(const Instruction& op) {
  require_fixpipe_form(op, kFp);
  if (op.space(kSrc) != Space::Acc) require_same_size(op, kSrc, kDst);
  if (op.attributes[kAtomicAttribute] != 0)
    require_dtype(op, kDst, kFloats | DTypes{DType::I8, DType::I16, DType::I32});
  if (op.has(kFp) && op.attributes[kPhaseAttribute] != 0) throw invalid("the form with fp takes no stPhase");
  const Tile& src = op.tile(kSrc);
  if (!op.on_a3() && src.space == Space::Vec && src.rows > 1 && src.cols > 1)
    require_layout(op, kSrc, {Layout::Nd, Layout::Dn, Layout::Nz});
  if (op.has(kFp) || op.in_library() || src.valid_rows <= 0 || src.valid_cols <= 0) return;
  require_equal({op.window(kDst).count(), "dst", "elements"},
                {src.valid_rows * src.valid_cols, "src", "valid elements"});
}

}  // namespace

std::vector<OpDef> rows() {
  using enum Space;
  constexpr DTypesByArch kTypes{kUpTo32Bits | kInt64, kUpTo32Bits | kInt64 | kLowPrecision};
  // The view already gives the layout, so this attribute only repeats it.
  const AttributeDef layout{"layout", {"nd", "dn", "nz", "mx_a_zz", "mx_b_nn"}};
  // clang-format off
  return {
      {.name = "tload", .summary = "copies a window of GM into a tile", .operands = {out("dst"), in("src")},
       .attributes = {layout},
       .routes = {{Gm, Vec, Pipe::MTE2}, {Gm, Mat, Pipe::MTE2}, {Gm, Scaling, Pipe::MTE2, kOnA5}},
       .dtypes = {kTypes[0] | DTypes{DType::I4x2}, kTypes[1]}, .rules = {loadable}, .plan = plan_load,
       .compute = copy_and_pad,
       .note = "Only the tile type's pad has an effect. ptoas drops the clauses pad_mode, pad_value, left_padding_num, "
               "right_padding_num, init_out_buffer and init_condition, and so does ptosim. ptoas also accepts a "
               "load into scaling, which the library lacks, so only a run refuses it. A load that makes fractals in "
               "mat fills the rest of each last block with zeros."},
      with_fixpipe({.name = "tstore", .summary = "copies or adds a tile to a window of GM",
                    .operands = {out("dst"), in("src")},
                    .attributes = {{"atomicType", {"atomic_none", "atomic_add"}}, phase_attribute("stPhase"), layout},
                    .routes = {{Vec, Gm, Pipe::MTE3}, {Acc, Gm, Pipe::FIX}, {Mat, Gm, Pipe::MTE3, kOnA3}},
                    .dtypes = {kTypes[0] | DTypes{DType::I4x2}, kTypes[1]}, .rules = {storable}, .plan = plan_store,
                    .compute = store}),
      {.name = "tprefetch", .summary = "reads a window of GM to warm the L2 cache",
       .operands = {{.name = "dst", .role = Role::Scratch, .is_out = true}, in("src")},
       .routes = {{Gm, Vec, Pipe::MTE2}, {Gm, Mat, Pipe::MTE2}}, .dtypes = kTypes,
       .rules = {[](const Instruction& op) { require_same_size(op, kSrc, kDst); }},
       .note = "The data passes through dst in pieces, so dst is left holding garbage."},
      library_only({.name = "copy_bursts", .summary = "copies runs of bytes, for the TLOAD of a ConvTile",
                    .operands = {out("dst"), in("src")},
                    .routes = {{Gm, Vec, Pipe::MTE2}, {Gm, Mat, Pipe::MTE2}, {Vec, Gm, Pipe::MTE3}, kOnVector,
                               {Mat, Gm, Pipe::MTE3, kOnA3}, {Mat, Vec, Pipe::MTE1, kOnA5}, {Vec, Mat, Pipe::MTE3, kOnA5}},
                    .dtypes = on_both({DType::U8}),
                    .compute = copy_source}),
  };
  // clang-format on
}

}  // namespace ptosim::isa::transfer_ops
