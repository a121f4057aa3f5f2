// Ops on feature maps and filters. Only C++ has them. C0 is the number of channels that are stored side by side.
#include "isa/ops/families.hpp"
#include "isa/ops/fractal_layout.hpp"
#include "isa/ops/sweep.hpp"

namespace ptosim::isa::convolution_ops {
namespace {

constexpr std::size_t kSrc = 1;

void same_size(const Instruction& op) { require_same_size(op, kSrc, kDst); }

/// Returns a view that begins at the first element of `start`, with the given size and stride for each dimension. The
/// last dimension gives the columns.
View strided(const View& start, std::initializer_list<std::array<int64_t, 2>> dims) {
  Region region{.dtype = start.dtype(), .base_bytes = start.region.offset_bytes(0, 0), .rect = {1, 1}};
  for (auto dim = std::rbegin(dims); dim != std::rend(dims); ++dim) {
    const bool is_last = dim == std::rbegin(dims);
    (is_last ? region.col_axis : region.row_axis).add((*dim)[0], (*dim)[1] * size_of(start.dtype()));
    (is_last ? region.rect.cols : region.rect.rows) *= (*dim)[0];
  }
  return {start.memory, region};
}

// ---- Loads

constexpr std::size_t kLineStep = 2;

/// src has the dimensions (lines, pixels, channels). dst has a row for each pixel and a column for each channel.
void plan_channel_load(const Instruction& op, Plan& plan) {
  const Tile& dst = op.tile(kDst);
  const auto& dims = op.window(kSrc).dims;
  const int64_t step = op.integer(kLineStep);
  const int64_t c0 = elements_per_block(dst.dtype);
  const auto [lines, pixels, channels] = std::array{dims[0].size, dims[1].size, dims[2].size};
  if (std::min({lines, pixels, channels}) <= 0) throw invalid("src has a dimension without elements");
  if (pixels > step || lines > dst.rows / step || channels > dst.cols)
    throw out_of_bounds("{}x{} places of {} channels do not fit in dst", lines, pixels, channels);
  const int64_t blocks = ceil_div(channels, c0);
  const Window target{
      dst.dtype,
      {0, dst.address, dst.space},
      4,
      {{{blocks, dst.rows * c0, 0, blocks}, {lines, step * c0, 0, lines}, {pixels, c0, 0, pixels}, {c0, 1, 0, c0}}}};
  plan.uses[kDst] = {.role = Role::Write, .rect = {lines * pixels, blocks * c0}, .fold = Layout::Nz, .seen_as = target};
}

void load_channels(const Call& call) {
  const View& dst = call.views[kDst];
  const View& src = call.views[kSrc];
  copy(dst.slice({src.rows(), src.cols()}), src);
  fill(dst.slice({src.rows(), dst.cols() - src.cols(), 0, src.cols()}), {dst.dtype()});
}

// ---- Into L0

constexpr std::size_t kRow = 2;
constexpr std::size_t kCol = 3;
constexpr std::size_t kMap = 4;
constexpr std::size_t kFilter = 5;
constexpr std::size_t kPadding = 6;

/// Gives dst the pitch of its valid fractals, with which A3 lays it out.
void plan_valid_fractals(const Instruction& op, Plan& plan) {
  if (op.on_a3() && !plan.uses[kDst].rect.empty())
    plan.uses[kDst].seen_as = laid_out_as(op.tile(kDst), valid_fractals(op.tile(kDst)));
}

void plan_filter_part(const Instruction& op, Plan& plan) {
  const auto [rows, cols] = op.tile(kDst).fractal_shape();
  Rect& dst = plan.uses[kDst].rect;
  dst = {round_up(dst.rows, rows), round_up(dst.cols, cols)};
  plan_valid_fractals(op, plan);
  plan.uses[kSrc].rect = {dst.rows, dst.cols, op.integer(kRow) / rows * rows, op.integer(kCol) / cols * cols};
}

void unfoldable(const Instruction& op) { require_layout(op, kDst, {op.on_a3() ? Layout::Zz : Layout::Nz}); }

/// Plans timg2col, whose src has a row for each C0 channels.
void plan_unfold(const Instruction& op, Plan& plan) {
  const Sweep across(op.scalar(kMap).bits, op.scalar(kFilter).bits, false);
  const Sweep down(op.scalar(kMap).bits, op.scalar(kFilter).bits, true);
  require_possible(across, down);
  const int64_t c0 = elements_per_block(op.dtype(kDst));
  if (op.integer(kCol) % c0 != 0) throw invalid("posK is {}; expected a multiple of {}", op.integer(kCol), c0);
  Rect& dst = plan.uses[kDst].rect;
  dst.cols = round_up(dst.cols, c0);
  plan_valid_fractals(op, plan);
  const int64_t per_block = down.taps * across.taps * c0;
  const int64_t first = op.integer(kCol) / per_block;
  const int64_t end = ceil_div(op.integer(kCol) + dst.cols, per_block);
  if (!dst.empty() && end > op.tile(kSrc).rows) {
    throw out_of_bounds("{} columns from posK = {} leave the {} that the channels and the filter give", dst.cols,
                        op.integer(kCol), op.tile(kSrc).rows * per_block);
  }
  plan.uses[kSrc].rect = {end - first, down.size * across.size * c0, first, 0};
}

void unfold(const Call& call) {
  const View& dst = call.views[kDst];
  const Sweep across(call.scalar(kMap).bits, call.scalar(kFilter).bits, false);
  const Sweep down(call.scalar(kMap).bits, call.scalar(kFilter).bits, true);
  const int64_t c0 = elements_per_block(dst.dtype());
  const int64_t taps = down.taps * across.taps;
  const int64_t first_tap = call.scalar(kCol).integer() / c0 % taps;
  fill(dst, call.scalar(kPadding));
  for (int64_t row = 0; row < dst.rows(); ++row) {
    const int64_t stop = call.scalar(kRow).integer() + row;
    for (int64_t col = 0, tap = first_tap; col < dst.cols(); col += c0, ++tap) {
      const int64_t y = down.place(stop / across.stops(), tap % taps / across.taps);
      const int64_t x = across.place(stop % across.stops(), tap % across.taps);
      if (x >= 0 && y >= 0)
        std::copy_n(call.views[kSrc].at(tap / taps, (y * across.size + x) * c0), kBlockBytes, dst.at(row, col));
    }
  }
}

// ---- Changes of layout in UB

constexpr std::size_t kTmp = 2;
constexpr std::size_t kSize = 3;

/// Moves the op to the scalar unit, which copies one element at a time where the data is not whole blocks.
void use_scalar_unit(Plan& plan, bool is_fenced) {
  plan.pipe = Pipe::S;
  plan.uses[kTmp].role = Role::None;
  if (is_fenced) plan_scalar_loop(plan);
}

/// Each row of src and of dst is one matrix.
void plan_planes(const Instruction& op, Plan& plan) {
  constexpr int64_t kMostBlocks = 255;
  const int64_t block = elements_per_block(op.dtype(kSrc));
  const int64_t cols = op.integer(kSize);
  const int64_t rows = op.tile(kSrc).cols / cols;
  if (rows % block != 0 || cols % block != 0 || (op.on_a3() && cols / block > kMostBlocks))
    use_scalar_unit(plan, op.on_a3());
}

void transpose_planes(const Call& call) {
  const View& src = call.views[kSrc];
  const int64_t cols = call.scalar(kSize).integer();
  const int64_t rows = src.cols() / cols;
  copy(strided(call.views[kDst], {{src.rows(), src.cols()}, {rows, 1}, {cols, rows}}),
       strided(src, {{src.rows() * rows, cols}, {cols, 1}}));
}

constexpr std::size_t kSpareFilters = kMaxOperands - 1;

/// src has a row for each group. dst has one for each C0 elements of a filter, and is valid where there are filters.
void plan_filters(const Instruction& op, Plan& plan) {
  const bool is_grouped = op.attributes[0] != 0;
  plan.uses[kTmp].role = Role::None;
  if (op.integer(kSize) % elements_per_block(op.dtype(kSrc)) != 0) use_scalar_unit(plan, op.on_a3() && !is_grouped);
  const Tile& dst = op.tile(kDst);
  if (!is_grouped || dst.valid_cols == dst.cols) return;
  static const BuiltInSync zeroes_last{.last_operand = kSpareFilters};
  plan.built_in_sync = &zeroes_last;
  plan.uses[kSpareFilters] = {
      .role = Role::Write, .rect = {dst.rows, dst.cols - dst.valid_cols, 0, dst.valid_cols}, .seen_as = dst};
}

void interleave_filters(const Call& call) {
  const View& dst = call.views[kDst];
  const TempMatrix src(call.views[kSrc]);
  const int64_t c0 = call.scalar(kSize).integer();
  const int64_t parts = dst.rows() / src->rows();
  const int64_t filters = dst.cols() / c0;
  const TempMatrix sorted(strided(*src, {{src->rows(), src->cols()}, {parts, c0}, {filters, parts * c0}, {c0, 1}}));
  copy(dst, strided(*sorted, {{dst.rows(), dst.cols()}, {dst.cols(), 1}}));
  if (call.touches(kSpareFilters)) fill(call.views[kSpareFilters], {dst.dtype()});
}

constexpr std::size_t kDepth = 4;
constexpr std::size_t kPlane = 5;

/// Each plane of src is first gathered in tmp, by the scalar unit unless it is whole blocks.
void plan_volumes(const Instruction& op, Plan& plan) {
  using enum Pipe;
  static const BuiltInSync::Edges fence{{MTE3, V}, {MTE3, S}, {S, V}};
  static const BuiltInSync by_blocks{.before = fence};
  static const BuiltInSync by_elements{.first_operand = kSrc, .between = fence};
  const int64_t block = elements_per_block(op.dtype(kSrc));
  plan.built_in_sync = op.integer(kPlane) % block == 0 ? &by_blocks : &by_elements;
  if (op.integer(kSize) % block != 0) plan.pipe = S;
}

/// src has a row for each filter, and dst one for each C0 channels of a place.
void interleave_volumes(const Call& call) {
  const View& dst = call.views[kDst];
  const TempMatrix src(call.views[kSrc]);
  const int64_t c0 = call.scalar(kSize).integer();
  const int64_t depth = call.scalar(kDepth).integer();
  const int64_t plane = call.scalar(kPlane).integer();
  fill(dst, {dst.dtype()});
  for (int64_t channel = 0; channel < src->cols() / (depth * plane); ++channel) {
    const View corner = dst.slice({1, 1, channel / c0 * plane, channel % c0});
    copy(strided(corner, {{src->rows(), c0}, {depth, dst.rows() / depth * dst.cols()}, {plane, dst.cols()}}),
         strided(src->slice({1, 1, 0, channel * depth * plane}),
                 {{src->rows(), src->cols()}, {depth, plane}, {plane, 1}}));
  }
}

OpDef change_of_layout(const std::vector<OperandDef>& sizes, OpDef op, EnumSet<Arch> archs = kEveryArch) {
  op.operands = {out("dst"), in("src"), scratch("tmp", kOnA3)};
  op.operands.insert(op.operands.end(), sizes.begin(), sizes.end());
  op.routes = {{Space::Vec, Space::Vec, Pipe::V, archs}, {Space::Vec, Space::Vec, Pipe::S, archs}};
  op.dtypes = kMovableTypes;
  op.rules = {same_size};
  op.steps = chain<CostClass::VectorTranspose>;
  return library_only(std::move(op));
}

}  // namespace

std::vector<OpDef> rows() {
  using enum Space;
  // clang-format off
  return {
      library_only({
          .name = "tload.channels", .summary = "loads a map or filters from GM, and splits their channels into blocks",
          .operands = {out("dst"), in("src"), scalar("step")}, .routes = {{Gm, Mat, Pipe::MTE2, kOnA5}},
          .dtypes = kMovableTypes, .rules = {same_size}, .plan = plan_channel_load, .compute = load_channels,
          .note = "Zeros complete the last block of channels. Places and filters that src lacks stay as they were."}),
      library_only({
          .name = "textract.filter", .summary = "copies a part of the filters in a ConvTile to L0B",
          .operands = {out("dst"), in("src"), scalar("row"), scalar("col")}, .routes = {{Mat, Right, Pipe::MTE1}},
          .dtypes = kMovableTypes,
          .rules = {same_dtype, [](const Instruction& op) { require_layout(op, kDst, {Layout::Zn}); }},
          .plan = plan_filter_part, .compute = copy_source,
          .note = "It moves the fractals that hold dst's valid region. row and col are rounded down to a fractal."}),
      library_only({
          .name = "timg2col", .summary = "unfolds a feature map, with a row for each place of the filter",
          .operands = {out("dst"), in("src"), scalar("posM"), scalar("posK"), scalar("map"), scalar("filter"),
                       scalar("padding")},
          .routes = {{Mat, Left, Pipe::MTE1}}, .dtypes = {kFloats | DTypes{DType::I8}, kUpTo32Bits},
          .rules = {same_dtype, unfoldable}, .plan = plan_unfold, .compute = unfold,
          .note = "The map's size and padding are those last set in the core's registers, and not the tile's. map "
                  "holds the width and the height in 16 bits each, then the left, right, top and bottom padding in "
                  "8. filter holds its width and height, then the stride and the dilation across, and those down."}),
      change_of_layout({scalar("cols")}, {
          .name = "ttrans.planes", .summary = "transposes each of several matrices, as from NCHW to NC1HWC0",
          .plan = plan_planes, .compute = transpose_planes,
          .note = "It adds no channels, so src must hold a multiple of C0. The scalar unit moves matrices whose sides "
                  "are not whole blocks."}),
      change_of_layout({scalar("c0")}, {
          .name = "ttrans.filters", .summary = "reorders filters from NC1HWC0 to FRACTAL_Z",
          .attributes = {flag_attribute("grouped")}, .plan = plan_filters, .compute = interleave_filters,
          .note = "Only the grouped form zeroes the filters that src lacks, and it does so on the scalar unit. Its "
                  "groups lie as far apart in src as in dst."}),
      change_of_layout({scalar("c0"), scalar("depth"), scalar("plane")}, {
          .name = "ttrans.volumes", .summary = "reorders filters from NCDHW to FRACTAL_Z_3D, padded with zeros",
          .plan = plan_volumes, .compute = interleave_volumes}, kOnA3),
  };
  // clang-format on
}

}  // namespace ptosim::isa::convolution_ops
