#include "isa/library/conv_load.hpp"

#include <algorithm>

#include "isa/library/cube_only.hpp"
#include "isa/support/fault.hpp"

namespace ptosim::isa::library {
namespace {

/// Returns another view of the tensor from `first_element` on. `dims` has the size and the stride of each dimension.
Window strided_view(Window tensor, std::initializer_list<std::array<int64_t, 2>> dims, int64_t first_element = 0) {
  tensor.base.offset_bytes += first_element * size_of(tensor.dtype);
  tensor.dims = {};
  tensor.rank = 0;
  for (const auto& [size, stride] : dims) tensor.dims[tensor.rank++] = {size, stride, 0, size};
  return tensor;
}

/// Returns the plain copy for a tensor that has the tile's format. The tile gives the sizes and the tensor gives the
/// strides. Each burst is the blocks of the innermost dimensions.
Instruction load_in_same_format(const CoreState& core, const ConvTile& dst, const Window& src) {
  if (size_of(src.dtype) != size_of(dst.dtype)) throw invalid("src and dst must have elements of one size");
  const bool is_short = dst.rank == 4;
  const int outer = is_short ? 1 : dst.format == Format::NDC1HWC0 ? 4 : 3;
  const int64_t burst = dst.product(outer, is_short ? 3 : outer + 1) * kBlockBytes;
  const auto dim = [&](int i) {
    const int64_t stride = static_cast<int32_t>(src.dims[is_short ? 1 : i].stride);
    return std::array{i < outer ? dst[i] : 1, i < outer ? stride * size_of(src.dtype) : 0};
  };
  Window bursts = strided_view(src, {dim(0), dim(1), dim(2), dim(3), {burst, 1}});
  bursts.dtype = DType::U8;
  const Tile target = dst.matrix(1, 1).recast(DType::U8, dst.product(0, outer), burst);
  return make_instruction(core, "copy_bursts", {target, bursts});
}

}  // namespace

void load_conv_tile(const CoreState& core, const ConvTile& dst, const Window& src, Format from, const Emit& emit) {
  using enum Format;
  const auto is = [&](Format source, Format target) { return from == source && dst.format == target; };
  if (dst.space() != Space::Mat) throw invalid("dst must be a TileType::Mat");
  if (skips_l1_loads(core)) return;
  const bool is_volume = is(NDC1HWC0, NDC1HWC0) || is(FRACTAL_Z_3D, FRACTAL_Z_3D);
  if (is(NC1HWC0, NC1HWC0) || is(FRACTAL_Z, FRACTAL_Z) || (is_volume && core.arch == Arch::A3))
    return emit(load_in_same_format(core, dst, src));

  // The size and the stride of a dimension of src, which the library holds in 32 bits.
  const auto dim = [&](int i) {
    return std::array<int64_t, 2>{static_cast<int32_t>(src.dims[i].size), static_cast<int32_t>(src.dims[i].stride)};
  };
  // Fills map number `index` of dst. A map has `blocks` blocks of channels, each with `lines` lines of `step` pixels.
  const auto load_map = [&](const Window& part, int64_t blocks, int64_t lines, int64_t step, int64_t index) {
    const Tile target = dst.matrix(lines * step, blocks * dst.block(), index * blocks * lines * step * dst.block());
    emit(make_instruction(core, "tload.channels", {target, part, conv_number(step)}));
  };
  if (is(NHWC, NC1HWC0) || is(NCHW, NC1HWC0)) {
    for (int64_t n = 0; n < dst[0]; ++n) {
      const int64_t first = n * dim(1)[1];
      load_map(from == NHWC ? strided_view(src, {dim(2), dim(3), {dim(4)[0], 1}}, first)
                            : strided_view(src, {dim(3), {dim(4)[0], 1}, dim(2)}, first),
               dst[1], dst[2], dst[3], n);
    }
  } else if (is(NCDHW, NDC1HWC0)) {
    if (dim(2)[0] > dst[1]) throw out_of_bounds("src has the depth {}, but dst has {}", dim(2)[0], dst[1]);
    for (int64_t n = 0; n < dst[0]; ++n) {
      for (int64_t d = 0; d < dim(2)[0]; ++d) {
        load_map(strided_view(src, {dim(3), {dim(4)[0], 1}, dim(1)}, n * dim(0)[1] + d * dim(2)[1]), dst[2], dst[3],
                 dst[4], n * dst[1] + d);
      }
    }
  } else if (is(NCHW, FRACTAL_Z) || is(NCDHW, FRACTAL_Z_3D)) {
    // The library assumes that the pixels of a channel have no gaps between them.
    const int filters = from == NCHW ? 1 : 0;
    const int64_t pixels = dim(2)[1] * (from == NCHW ? 1 : dim(2)[0]);
    const int64_t blocks = std::clamp<int64_t>(ceil_div(dim(filters + 1)[0], dst.block()), 1, dst[0]);
    load_map(strided_view(src, {{pixels, 1}, dim(filters), dim(filters + 1)}), blocks, dst[0] / blocks,
             dst.product(1, 3), 0);
  } else {
    throw invalid("the library cannot load this layout of a GlobalTensor into this layout of a ConvTile");
  }
}

}  // namespace ptosim::isa::library
