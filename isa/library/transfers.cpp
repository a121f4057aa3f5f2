#include "isa/library/transfers.hpp"

#include <algorithm>
#include <utility>

#include "isa/library/cube_only.hpp"
#include "isa/support/fault.hpp"

namespace ptosim::isa::library {
namespace {

constexpr std::size_t kTransferSrc = 1;

/// Describes MX scales in ND or DN as fractals. Such a tensor has one dimension that counts pairs of scales and one
/// that counts rows or columns, and the tile says how many of each to take.
void reshape_mx_scales(Window& window, Format format, const Tile& tile) {
  using enum Format;
  const bool is_left = format == MX_A_ND || format == MX_A_DN;
  if (!is_left && format != MX_B_ND && format != MX_B_DN) return;
  window.layout = is_left ? Layout::Zz : Layout::Nn;
  if (format == MX_A_ND || format == MX_B_DN) std::swap(window.dims[2], window.dims[3]);
  window.dims[0].size = window.dims[1].size = 1;
  window.dims[2].size = (is_left ? tile.valid_cols : tile.valid_rows) / 2;
  window.dims[3].size = is_left ? tile.valid_rows : tile.valid_cols;
}

/// Returns the window in which each column of an accumulator is the plane of one channel.
Window channel_planes(const Window& image, const Tile& sums, int64_t plane_stride) {
  Window planes = Window::matrix(image.dtype, image.base, sums.valid_rows, sums.valid_cols, 1);
  planes.dims[1].stride = plane_stride;
  return planes;
}

/// Returns the window in which every `block` columns of an accumulator are a plane of pixels with that many channels.
/// `plane_dim` is the dimension of the image that counts those planes.
Window channel_blocks(const Window& image, const Tile& sums, int64_t block, std::size_t plane_dim) {
  const auto pixel = static_cast<int32_t>(image.dims[plane_dim + 2].stride);
  if (pixel <= 0 || block <= 0 || block > kBlockBytes)
    throw invalid("the pixels of dst have {} channels and the stride {}", block, pixel);
  const auto plane = static_cast<uint32_t>(image.dims[0].size) * static_cast<uint32_t>(image.dims[plane_dim].stride);
  const int64_t count = ceil_div(sums.valid_cols, block);
  return {image.dtype,
          image.base,
          4,
          {{{count, int64_t{plane} / pixel * block, 0, count},
            {},
            {sums.valid_rows, block, 0, sums.valid_rows},
            {block, 1, 0, block}}},
          Layout::Nz};
}

/// Gives a transfer between GM and UB the strides that the DMA engine gets: one between bursts, and none inside a
/// burst. A3's engine takes the gap after a burst, which the library works out from the tensor's shape and not from
/// the tile's.
void use_dma_strides(Window& window, Format format, const Tile& tile, Arch arch, bool is_store) {
  const bool by_rows = format == Format::ND && tile.layout() == Layout::Nd;
  if (tile.space != Space::Vec || !(by_rows || (format == Format::DN && tile.layout() == Layout::Dn))) return;
  Window::Dim& burst = window.dims[by_rows ? 4 : 3];
  burst.stride = 1;
  const int64_t length = by_rows ? tile.valid_cols : tile.valid_rows;
  // For columns, the gap in UB comes from the tensor too. If that skews the tile, the op's preconditions say so.
  const auto blocks = [&](int64_t count) { return ceil_div(count, elements_per_block(tile.dtype)); };
  if (arch != Arch::A3 || (!by_rows && (is_store || (length != burst.size && tile.pad != Pad::Null) ||
                                        blocks(length) != blocks(burst.size))))
    return;
  const int64_t shortfall = std::exchange(burst.size, length) - length;
  if (Window::Dim& bursts = window.dims[by_rows ? 3 : 4]; bursts.size > 1) bursts.stride -= shortfall;
}

}  // namespace

void complete_load(const CoreState& core, Instruction& load, Format format) {
  auto* tile = std::get_if<Tile>(&load.operands[kDst]);
  if (tile == nullptr) return;
  auto* window = std::get_if<Window>(&load.operands[kTransferSrc]);
  if (window != nullptr) reshape_mx_scales(*window, format, *tile);
  if (tile->space == Space::Mat && tile->fractal_bytes != kScaleFractalBytes && skips_l1_loads(core))
    tile->valid_rows = tile->valid_cols = 0;
  if (window != nullptr) use_dma_strides(*window, format, *tile, load.arch, false);
}

void complete_store(Instruction& store, Format format) {
  complete_image_store(store, format);
  auto* window = std::get_if<Window>(&store.operands[kDst]);
  const auto* tile = std::get_if<Tile>(&store.operands[kTransferSrc]);
  if (window != nullptr && tile != nullptr) use_dma_strides(*window, format, *tile, store.arch, true);
}

void apply_atomic_mode(const CoreState& core, Instruction& store) {
  const std::optional<AtomicMode> mode = core.registers.atomic_mode();
  if (!mode) return;
  const auto own = std::ranges::find(store.op->attributes, "atomicType", &AttributeDef::name);
  if (store.attributes[own - store.op->attributes.begin()] != 0) {
    // The library sets the mode for such a store, and turns it off afterwards.
    core.registers.control &= ~(kCtrlAtomicType | kCtrlAtomicOp);
  } else if (mode->op == AtomicMode::Op::Add && same_storage(mode->dtype, store.dtype(kDst))) {
    store.choose("atomicType", "atomic_add");
  } else if (size_of(mode->dtype) == size_of(store.dtype(kDst))) {
    throw lacks("a store of {} under the atomic mode {} of {} in its built-in model; give --pto-isa",
                name_of(store.dtype(kDst)), name_of(mode->op), name_of(mode->dtype));
  }
}

void complete_image_store(Instruction& store, Format format) {
  using enum Format;
  auto* image = std::get_if<Window>(&store.operands[kDst]);
  if (image == nullptr || store.space(kTransferSrc) != Space::Acc) return;
  const Tile& sums = store.tile(kTransferSrc);
  const bool in_blocks = format == NC1HWC0 || format == NDC1HWC0;
  if (!in_blocks && format != NCHW && format != NCDHW) return;
  if (in_blocks != store.on_a3())
    throw invalid("a3 stores an accumulator as NC1HWC0 or NDC1HWC0, and a5 as NCHW or NCDHW");
  const int64_t block = image->dtype == DType::I32 ? kFractalRows : elements_per_block(image->dtype);
  if (in_blocks) {
    *image = format == NC1HWC0 ? channel_blocks(*image, sums, image->dims[4].size, 1)
                               : channel_blocks(*image, sums, block, 2);
  } else {
    *image = channel_planes(*image, sums, image->dims[format == NCHW ? 2 : 1].stride);
  }
}

}  // namespace ptosim::isa::library
