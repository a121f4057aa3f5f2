// The moves and the products whose calls differ from their ops' rows.
#include <algorithm>
#include <utility>

#include "frontends/cpp/intrinsics/binding.hpp"
#include "pto/common/constants.hpp"

namespace ptosim::cpp {
namespace {

using isa::Instruction;

using isa::Space;
using Kind = Invocation::Kind;

constexpr std::size_t kSrc = 1;
constexpr std::size_t kRow = 2;
constexpr std::size_t kCol = 3;

/// A tile of 4-bit elements as the library's code sees it where that takes each element for a byte.
isa::Tile counted_in_bytes(const Invocation& call, std::size_t i) {
  abi::TileState state = call.tile_state(i);
  abi::TileTraits traits = *state.traits_;
  traits.element = abi::Element::U8;
  state.traits_ = &traits;
  isa::Tile tile = tile_of(state, call.addresses());
  tile.dtype = call.tile(i).dtype;
  return tile;
}

void keep_bytes(Invocation& call, Instruction& instruction) {
  if (instruction.space(kSrc) != Space::Vec || !is_packed(instruction.dtype(kSrc))) return;
  for (const std::size_t i : {isa::kDst, kSrc}) instruction.operands[i] = counted_in_bytes(call, i);
}

void halve(Instruction& instruction, std::size_t index) {
  instruction.operands[index] = isa::Scalar::from_integer(isa::DType::U16, instruction.integer(index) / 2);
}

/// The place is the origin by default. In fractals it counts 4-bit elements, but in rows, or for one element, bytes.
void complete_place(Invocation& call, Instruction& instruction) {
  for (const std::size_t i : {kRow, kCol}) {
    if (!instruction.has(i)) instruction.operands[i] = isa::Scalar{};
  }
  const isa::Tile src = call.tile(kSrc);
  if (!is_packed(src.dtype) || call.kind(isa::kDst) != Kind::Tile) return;
  const abi::TileTraits& dst = *call.tile_state(isa::kDst).traits_;
  const bool is_single = dst.valid_rows == 1 && dst.valid_cols == 1;
  if (src.space == Space::Vec && (src.boxing == isa::Boxing::None || is_single)) return keep_bytes(call, instruction);
  halve(instruction, src.boxing == isa::Boxing::ColMajor ? kRow : kCol);
}

/// TEXTRACT(dst0, dst1, src, row0, col0, row1, col1) is one extraction after the other.
void extract_two(Invocation& call) {
  call.require_size(3, 7);
  const auto index = [&](std::size_t i) {
    return (i < call.size() ? call.scalar(i) : isa::Scalar{}).as(isa::DType::U16);
  };
  for (const std::size_t i : {0, 1}) {
    Instruction instruction = library_instruction(
        call, "textract.nz", {call.tile(i), counted_in_bytes(call, 2), index(3 + 2 * i), index(4 + 2 * i)});
    if (is_packed(instruction.dtype(kSrc))) halve(instruction, kCol);
    call.execution.place->verified.reset();
    issue(call, instruction);
  }
}

/// Scales in ND or DN have a dimension of pairs and one of rows or columns. The tile says how many of each to take.
void fold_scales(Invocation& call, Instruction& instruction) {
  using enum pto::Layout;
  if (call.kind(kSrc) != Kind::Tensor || call.kind(isa::kDst) != Kind::Tile) return;
  const auto layout = static_cast<pto::Layout>(call.tensor_state(kSrc).layout_);
  const bool is_left = layout == MX_A_ND || layout == MX_A_DN;
  if (!is_left && layout != MX_B_ND && layout != MX_B_DN) return;
  const isa::Tile& tile = instruction.tile(isa::kDst);
  auto& window = std::get<isa::Window>(instruction.operands[kSrc]);
  window.layout = is_left ? isa::Layout::Zz : isa::Layout::Nn;
  if (layout == MX_A_ND || layout == MX_B_DN) std::swap(window.dims[2], window.dims[3]);
  window.dims[0].size = window.dims[1].size = 1;
  window.dims[2].size = (is_left ? tile.valid_cols : tile.valid_rows) / 2;
  window.dims[3].size = is_left ? tile.valid_rows : tile.valid_cols;
}

/// A5's library compiles a load of a matrix into L1 for the cube core only, so a mixed kernel need not guard it.
void skip_l1_on_vector_cores(Invocation& call, Instruction& instruction) {
  auto* tile = std::get_if<isa::Tile>(&instruction.operands[isa::kDst]);
  if (tile == nullptr || tile->space != Space::Mat || tile->fractal_bytes == isa::kScaleFractalBytes) return;
  if (!instruction.on_a3() && call.core.kind() == isa::CoreKind::Vector) tile->valid_rows = tile->valid_cols = 0;
}

/// Each column of an accumulator becomes the plane of one channel.
isa::Window planes_of(const isa::Window& image, const isa::Tile& sums, int64_t plane) {
  isa::Window planes = isa::Window::matrix(image.dtype, image.base, sums.valid_rows, sums.valid_cols, 1);
  planes.dims[1].stride = plane;
  return planes;
}

/// Each `block` columns become a plane of pixels with that many channels. `plane_dim` counts those planes.
isa::Window blocks_of(const isa::Window& image, const isa::Tile& sums, int64_t block, std::size_t plane_dim) {
  const auto pixel = static_cast<int32_t>(image.dims[plane_dim + 2].stride);
  if (pixel <= 0 || block <= 0 || block > isa::kBlockBytes)
    throw isa::invalid("the pixels of dst have {} channels and the stride {}", block, pixel);
  const auto plane = static_cast<uint32_t>(image.dims[0].size) * static_cast<uint32_t>(image.dims[plane_dim].stride);
  const int64_t count = isa::ceil_div(sums.valid_cols, block);
  return {image.dtype,
          image.base,
          4,
          {{{count, int64_t{plane} / pixel * block, 0, count},
            {},
            {sums.valid_rows, block, 0, sums.valid_rows},
            {block, 1, 0, block}}},
          isa::Layout::Nz};
}

/// In a store of an accumulator as an image, each row is a pixel.
void fold_channels(Invocation& call, Instruction& instruction) {
  using enum pto::Layout;
  if (call.kind(isa::kDst) != Kind::Tensor || instruction.space(kSrc) != Space::Acc) return;
  const auto layout = static_cast<pto::Layout>(call.tensor_state(isa::kDst).layout_);
  const isa::Tile& sums = instruction.tile(kSrc);
  auto& image = std::get<isa::Window>(instruction.operands[isa::kDst]);
  const bool in_blocks = layout == NC1HWC0 || layout == NDC1HWC0;
  if (!in_blocks && layout != NCHW && layout != NCDHW) return;
  if (in_blocks != instruction.on_a3())
    throw isa::invalid("a3 stores an accumulator as NC1HWC0 or NDC1HWC0, and a5 as NCHW or NCDHW");
  const int64_t block = image.dtype == isa::DType::I32 ? isa::kFractalRows : isa::elements_per_block(image.dtype);
  if (in_blocks) {
    image = layout == NC1HWC0 ? blocks_of(image, sums, image.dims[4].size, 1) : blocks_of(image, sums, block, 2);
  } else {
    image = planes_of(image, sums, image.dims[layout == NCHW ? 2 : 1].stride);
  }
}

/// Between GM and UB, the library gives the DMA engine a stride between bursts and none inside one. A3's engine takes
/// the gap after a burst, which the library works out from the tensor's shape and not from the tile's.
void step_as_the_engine(Invocation& call, Instruction& instruction, std::size_t on_chip, std::size_t in_gm) {
  if (call.kind(in_gm) != Kind::Tensor || call.kind(on_chip) != Kind::Tile) return;
  const isa::Tile& tile = instruction.tile(on_chip);
  const auto layout = static_cast<pto::Layout>(call.tensor_state(in_gm).layout_);
  const bool by_rows = layout == pto::Layout::ND && tile.layout() == isa::Layout::Nd;
  if (tile.space != Space::Vec || !(by_rows || (layout == pto::Layout::DN && tile.layout() == isa::Layout::Dn))) return;
  auto& dims = std::get<isa::Window>(instruction.operands[in_gm]).dims;
  auto& burst = dims[by_rows ? 4 : 3];
  burst.stride = 1;
  if (!instruction.on_a3()) return;
  const int64_t length = by_rows ? tile.valid_cols : tile.valid_rows;
  const int64_t shortfall = std::exchange(burst.size, length) - length;
  if (auto& bursts = dims[by_rows ? 3 : 4]; bursts.size > 1) bursts.stride -= shortfall;
}

void amend_load(Invocation& call, Instruction& instruction) {
  fold_scales(call, instruction);
  skip_l1_on_vector_cores(call, instruction);
  step_as_the_engine(call, instruction, isa::kDst, kSrc);
}

void amend_store(Invocation& call, Instruction& instruction) {
  fold_channels(call, instruction);
  step_as_the_engine(call, instruction, kSrc, isa::kDst);
}

std::vector<Form> placed(std::string_view op) {
  return {{op, "dst src row? col?"}, {op, "dst src preQuantScalar row col"}, {op, "dst src fp row col"}};
}

}  // namespace

std::vector<Intrinsic> move_intrinsics() {
  const std::vector<Form> moves{{"tmov", "dst src fp? preQuantScalar?"}, {"tmov", "#grpAxis dst src tmp"}};
  const auto with_accumulator = [](std::string_view op) { return std::vector<Form>{{op}, {op, "dst lhs rhs"}}; };
  const Amend add_to_dst = [](Invocation& /*call*/, Instruction& instruction) {
    if (!instruction.has(1)) instruction.operands[1] = instruction.operands[0];
  };
  const auto extract = [one = row("", placed("textract"), complete_place).run](Invocation& call) {
    if (call.kind(2) == Kind::Tile && call.tile(2).space == Space::Vec) return extract_two(call);
    one(call);
  };
  // clang-format off
  return {
      {"TEXTRACT", action(extract)},
      row("TEXTRACT_FP", placed("textract")),
      row("TGEMV_ACC", with_accumulator("tgemv.acc"), add_to_dst),
      row("TGEMV_BIAS", {{"tgemv.bias"}}),
      row("TGEMV_MX", {{"tgemv.mx"}, {"tgemv.mx.acc"}, {"tgemv.mx.bias"}}),
      row("TINSERT", placed("tinsert"), complete_place),
      row("TINSERT_FP", placed("tinsert")),
      row("TLOAD", {{"tload"}}, amend_load),
      row("TMATMUL_ACC", with_accumulator("tmatmul.acc"), add_to_dst),
      row("TMATMUL_BIAS", {{"tmatmul.bias"}}),
      row("TMATMUL_MX", {{"tmatmul.mx"}, {"tmatmul.mx.acc"}, {"tmatmul.mx.bias"}}),
      row("TMOV", moves, keep_bytes),
      row("TMOV_FP", moves),
      row("TSTORE", {{"tstore"}}, amend_store),
      row("TSTORE_FP", {{"tstore"}}, fold_channels),
  };
  // clang-format on
}

}  // namespace ptosim::cpp
