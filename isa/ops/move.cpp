// Ops that move elements between memories and layouts.
#include <fmt/ranges.h>

#include "isa/fault.hpp"
#include "isa/ops/families.hpp"
#include "isa/ops/lanes.hpp"
#include "isa/rules.hpp"

namespace ptosim::isa {
namespace {

constexpr std::size_t kSrc = 1;
constexpr std::size_t kPadValue = 2;
constexpr std::size_t kAtomicAttribute = 0;

void copy_source(const Call& call) { copy(call.views[kDst], call.views[kSrc]); }

/// Copies the source into the corner of a destination that may be larger, and pads the rest.
void copy_and_pad(const Call& call) {
  const View& dst = call.views[kDst];
  const View& src = call.views[kSrc];
  copy(dst.slice({src.rows(), src.cols()}), src);
  fill(dst.slice({src.rows(), dst.cols() - src.cols(), 0, src.cols()}), call.scalars[kPadValue]);
  fill(dst.slice({dst.rows() - src.rows(), dst.cols(), src.rows(), 0}), call.scalars[kPadValue]);
}

Scalar pad_value(const Tile& tile) {
  if (tile.pad == Pad::Max) return Scalar::highest(tile.dtype);
  return tile.pad == Pad::Min ? Scalar::lowest(tile.dtype) : Scalar{tile.dtype};
}

void same_element_size(const Instruction& instruction) {
  if (size_of(instruction.dtype(kSrc)) != size_of(instruction.dtype(kDst))) {
    throw invalid("src is {} and dst is {}, which differ in size", name_of(instruction.dtype(kSrc)),
                  name_of(instruction.dtype(kDst)));
  }
}

// ---- Between GM and a tile

/// The direction in which a tile's elements lie side by side, which is the direction of a DMA burst.
Order burst_order(const Tile& tile) {
  if (tile.boxing == Boxing::None) return tile.order;
  return tile.boxing == Boxing::RowMajor ? Order::RowMajor : Order::ColMajor;
}

/// A transfer moves the tile's valid region, but no more bursts than the window has.
void plan_transfer(const Tile& tile, const Window& window, Plan::Use& on_chip, Plan::Use& in_gm) {
  const Order order = burst_order(tile);
  const bool by_rows = order == Order::RowMajor;
  const Rect shape = folded_shape(window, order);
  Rect& rect = on_chip.rect;
  // L1 takes the length of a burst from the window as well.
  if (by_rows || tile.space == Space::Mat) rect.rows = std::min(rect.rows, shape.rows);
  if (!by_rows || tile.space == Space::Mat) rect.cols = std::min(rect.cols, shape.cols);
  in_gm.rect = rect;
  in_gm.fold = order;
}

/// DMA engines take a stride between bursts, but none inside one.
void require_contiguous_bursts(const Tile& tile, const Window& window, const Rect& rect, bool may_transpose) {
  if (rect.empty()) return;
  const bool rows_contiguous = rect.cols == 1 || window.dims[window.rank - 1].stride == 1;
  const bool cols_contiguous = rect.rows == 1 || (window.rank > 1 && window.dims[window.rank - 2].stride == 1);
  const bool by_rows = burst_order(tile) == Order::RowMajor;
  if (may_transpose ? rows_contiguous || cols_contiguous : by_rows ? rows_contiguous : cols_contiguous) return;
  throw invalid("the tile is moved a {0} at a time, so the view needs stride 1 along each {0}",
                by_rows ? "row" : "column");
}

void plan_load(const Instruction& instruction, Plan& plan) {
  const Tile& tile = instruction.tile(kDst);
  plan_transfer(tile, instruction.window(kSrc), plan.uses[kDst], plan.uses[kSrc]);
  Rect& rect = plan.uses[kDst].rect;
  const bool may_transpose = instruction.arch == Arch::A5 && tile.space == Space::Mat && tile.boxing != Boxing::None;
  require_contiguous_bursts(tile, instruction.window(kSrc), rect, may_transpose);
  // A UB tile with a pad value gets it up to the end of each burst's last block.
  if (tile.space == Space::Vec && tile.pad != Pad::Null) {
    int64_t& burst = burst_order(tile) == Order::RowMajor ? rect.cols : rect.rows;
    burst = round_up(burst, kBlockBytes / size_of(tile.dtype));
  }
  plan.uses[kPadValue].implied = pad_value(tile);
}

void plan_store(const Instruction& instruction, Plan& plan) {
  const Tile& tile = instruction.tile(kSrc);
  plan_transfer(tile, instruction.window(kDst), plan.uses[kSrc], plan.uses[kDst]);
  require_contiguous_bursts(tile, instruction.window(kDst), plan.uses[kSrc].rect, false);
  if (instruction.attributes[kAtomicAttribute] != 0) plan.uses[kDst].role = Role::Atomic;
}

void store(const Call& call) {
  const View& dst = call.views[kDst];
  View src = call.views[kSrc];
  const bool adds = call.attributes[kAtomicAttribute] != 0;
  std::vector<std::byte> narrowed;
  if (size_of(src.dtype()) != size_of(dst.dtype())) {
    // The fixpipe rounds an accumulator to the stored type before any atomic add.
    narrowed.resize(dst.rows() * dst.cols() * size_of(dst.dtype()));
    src = View::dense(narrowed.data(), dst.dtype(), dst.rows(), dst.cols());
    write(src, read<float>(call.views[kSrc]));
  }
  if (!adds) return copy(dst, src);
  src.region.dtype = dst.dtype();
  with_lane_type(dst.dtype(), [&]<typename Lane>(Lane) { write(dst, Lanes<Lane>(read<Lane>(dst) + read<Lane>(src))); });
}

void no_fractals_in_ub(const Instruction& instruction) {
  for (const std::size_t i : {kDst, kSrc}) {
    if (instruction.space(i) == Space::Vec && instruction.tile(i).boxing != Boxing::None) {
      throw invalid("a fractal vec tile moves to and from NZ views only, which are not supported");
    }
  }
}

void storable(const Instruction& instruction) {
  const Tile& src = instruction.tile(kSrc);
  const DType to = instruction.dtype(kDst);
  if (src.space == Space::Mat && src.boxing != Boxing::None) {
    throw invalid("a fractal mat tile is stored to NZ views only, which are not supported");
  }
  if (src.space != Space::Acc) {
    same_element_size(instruction);
  } else if (src.dtype == DType::F32 ? !DTypes{DType::F32, DType::F16, DType::BF16}.contains(to)
                                     : src.dtype != DType::I32 || to != DType::I32) {
    throw invalid("an {} accumulator cannot be stored as {} without quantisation", name_of(src.dtype), name_of(to));
  }
  constexpr DTypes kAtomicTypes = kA3Arithmetic | DTypes{DType::I8, DType::BF16};
  if (instruction.attributes[kAtomicAttribute] != 0 && !kAtomicTypes.contains(to)) {
    throw invalid("an atomic add takes one of {}, found {}", fmt::join(kAtomicTypes.names(), ", "), name_of(to));
  }
}

// ---- Between tiles

void copyable(const Instruction& instruction) {
  const Tile& dst = instruction.tile(kDst);
  const Tile& src = instruction.tile(kSrc);
  if (src.dtype != dst.dtype) throw invalid("src is {}, but dst is {}", name_of(src.dtype), name_of(dst.dtype));
  const bool repacks_to_fractals = instruction.arch == Arch::A5 && instruction.op->name == "tmov" &&
                                   src.plain(Order::RowMajor) && dst.boxing != Boxing::None;
  if (dst.space == Space::Vec && !repacks_to_fractals && (src.order != dst.order || src.boxing != dst.boxing)) {
    throw invalid("src and dst must have the same layout");
  }
}

void same_shape_outside_ub(const Instruction& instruction) {
  const Tile& dst = instruction.tile(kDst);
  const Tile& src = instruction.tile(kSrc);
  if (dst.space != Space::Vec && (src.rows != dst.rows || src.cols != dst.cols)) {
    throw invalid("src is {}x{}, but dst is {}x{}", src.rows, src.cols, dst.rows, dst.cols);
  }
}

void integer_indices(const Instruction& instruction) {
  if (is_float(instruction.dtype(2)) || is_float(instruction.dtype(3))) throw invalid("row and col must be integers");
}

/// L0A and L0B are loaded by whole tiles, whatever their valid shape.
Rect moved_into(const Tile& dst, Rect valid) { return dst.space == Space::Vec ? valid : Rect{dst.rows, dst.cols}; }

void plan_move(const Instruction& instruction, Plan& plan) {
  Rect& dst = plan.uses[kDst].rect;
  Rect& src = plan.uses[kSrc].rect;
  dst = src = moved_into(instruction.tile(kDst), {std::min(dst.rows, src.rows), std::min(dst.cols, src.cols)});
}

void plan_extract(const Instruction& instruction, Plan& plan) {
  Rect& dst = plan.uses[kDst].rect;
  dst = moved_into(instruction.tile(kDst), dst);
  plan.uses[kSrc].rect = {dst.rows, dst.cols, instruction.scalar(2).integer(), instruction.scalar(3).integer()};
}

void plan_neighbour_copy(const Instruction& instruction, Plan& plan) {
  Rect& dst = plan.uses[kDst].rect;
  Rect& src = plan.uses[kSrc].rect;
  // The larger tile is the one that the two vector cores share.
  const bool gathers = instruction.space(kDst) == Space::Mat;
  const Rect& part = gathers ? src : dst;
  (gathers ? dst : src) = {part.rows, part.cols, instruction.scalar(2).integer(), instruction.scalar(3).integer()};
}

void paddable(const Instruction& instruction) {
  const Tile& dst = instruction.tile(kDst);
  const Tile& src = instruction.tile(kSrc);
  if (dst.pad == Pad::Null) throw invalid("dst needs a pad value: pad=1 (zero), 2 (max) or 3 (min)");
  if (dst.rows < src.rows || dst.cols < src.cols) {
    throw invalid("dst is {}x{}, which is smaller than src's {}x{}", dst.rows, dst.cols, src.rows, src.cols);
  }
}

/// Padding runs to dst's last valid row, but to its last column whether valid or not.
void plan_fill_pad(const Instruction& instruction, Plan& plan) {
  const Tile& tile = instruction.tile(kDst);
  Rect& dst = plan.uses[kDst].rect;
  if (!dst.empty()) dst = {std::max(dst.rows, plan.uses[kSrc].rect.rows), tile.cols};
  plan.uses[kPadValue].implied = pad_value(tile);
}

constexpr DTypes kMovable = kUpTo32Bits | DTypes{DType::I64, DType::U64};

}  // namespace

std::vector<OpDef> move_ops() {
  using enum Space;
  const std::vector<Route> between_tiles{kOnVector, {Mat, Left, Pipe::MTE1}, {Mat, Right, Pipe::MTE1}};
  // The view's strides already say this, so the attribute only rules out the layouts that they cannot express.
  const AttributeDef layout{"layout", {"nd", "dn"}};
  const AttributeDef no_relu{"reluPreMode", {"no_relu"}};
  // clang-format off
  return {
      {.name = "tload", .summary = "copies a window of GM into a tile", .operands = {out("dst"), in("src")},
       .attributes = {layout}, .routes = {{Gm, Vec, Pipe::MTE2}, {Gm, Mat, Pipe::MTE2}}, .dtypes = {kMovable, kMovable},
       .rules = {same_element_size, no_fractals_in_ub}, .plan = plan_load, .compute = copy_and_pad},
      {.name = "tstore", .summary = "copies or adds a tile to a window of GM", .operands = {out("dst"), in("src")},
       .attributes = {{"atomicType", {"atomic_none", "atomic_add"}}, layout, no_relu, {"stPhase", {"unspecified"}}},
       .routes = {{Vec, Gm, Pipe::MTE3}, {Acc, Gm, Pipe::FIX}, {Mat, Gm, Pipe::MTE3, {Arch::A3}}},
       .dtypes = {kMovable, kMovable}, .rules = {storable, no_fractals_in_ub}, .plan = plan_store, .compute = store},
      {.name = "tmov", .summary = "copies a tile", .operands = {out("dst"), in("src")}, .attributes = {no_relu},
       .routes = between_tiles, .dtypes = {kUpTo32Bits, kUpTo32Bits}, .rules = {copyable, same_shape_outside_ub},
       .plan = plan_move, .compute = copy_source},
      {.name = "textract", .summary = "copies the part of src that starts at (row, col)",
       .operands = {out("dst"), in("src"), scalar("row"), scalar("col")}, .attributes = {no_relu},
       .routes = between_tiles, .dtypes = {kUpTo32Bits, kUpTo32Bits}, .rules = {copyable, integer_indices},
       .plan = plan_extract, .compute = copy_source},
      {.name = "tfillpad", .summary = "copies src's valid region and pads the rest of dst",
       .operands = {out("dst"), in("src")}, .routes = {kOnVector}, .dtypes = {kUpTo32Bits, kUpTo32Bits},
       .rules = {same_element_size, row_major, paddable}, .plan = plan_fill_pad, .compute = copy_and_pad},
  };
  // clang-format on
}

const OpDef& neighbour_copy_op() {
  static const OpDef op{.name = "tpush",
                        .operands = {out("dst"), in("src"), scalar("row"), scalar("col")},
                        .routes = {{Space::Acc, Space::Vec, Pipe::FIX}, {Space::Vec, Space::Mat, Pipe::MTE3}},
                        .plan = plan_neighbour_copy,
                        .compute = copy_source};
  return op;
}

}  // namespace ptosim::isa
