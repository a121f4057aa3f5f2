// What the intrinsics do when an operand is a ConvTile.
#include <algorithm>

#include "frontends/cpp/intrinsics/binding.hpp"
#include "pto/common/type.hpp"

namespace ptosim::cpp {
namespace {

using isa::DType;
using isa::Tile;
using isa::Window;
using pto::Layout;
using Mode = pto::SetFmatrixMode;

isa::Scalar number(int64_t value) { return isa::Scalar::from_integer(DType::I64, value); }
int64_t position(const Invocation& call, std::size_t i) {
  return i < call.size() ? static_cast<uint16_t>(call.integer(i)) : 0;
}

/// A ConvTile among the operands of a call.
class Conv {
 public:
  Conv(const Invocation& call, std::size_t i)
      : state(call.conv_state(i)), layout(static_cast<Layout>(state.layout_)), dtype(dtype_of(state.element_)) {
    constexpr int64_t kMostElements = 1 << 24;
    int64_t elements = 1;
    for (const int64_t size : std::span(state.shape, std::clamp(state.rank_, 0, abi::kConvRank))) {
      if (size < 1 || size > kMostElements / elements)
        throw isa::invalid("the ConvTile's shape, with a dimension of {}, fits no memory", size);
      elements *= size;
    }
    if (state.pointer_ != 0) address_ = call.addresses().find(state.pointer_).offset_bytes;
  }

  int64_t operator[](int dim) const {
    if (dim < 0 || dim >= state.rank_) throw isa::invalid("the ConvTile has too few dimensions for its layout");
    return state.shape[dim];
  }
  /// Of the dimensions from `first` up to, but without, `end`.
  int64_t product(int first, int end) const { return first < end ? (*this)[first] * product(first + 1, end) : 1; }
  int64_t block() const { return isa::elements_per_block(dtype); }

  Tile matrix(int64_t rows, int64_t cols, int64_t first_element = 0) const {
    const int64_t address = address_ == isa::kDynamic ? address_ : address_ + first_element * size_of(dtype);
    return Tile{.space = space_of(state.tile_type_), .address = address}.recast(dtype, rows, cols);
  }

  const abi::ConvState& state;
  const Layout layout;
  const DType dtype;

 private:
  int64_t address_ = isa::kDynamic;
};

/// The call's first `named` operands are the op's.
isa::Instruction instruction_of(Invocation& call, std::size_t named, std::string_view op,
                                std::initializer_list<isa::Operand> operands) {
  std::vector<sim::SourceOp::Operand>& names = call.execution.place->site.operands;
  for (std::size_t i = names.size(); i < named; ++i) names.push_back(call.describe(i));
  return library_instruction(call, op, operands);
}

// ---- TLOAD

/// Another view from the same element on, by the size and stride of each dimension.
Window view_of(Window tensor, std::initializer_list<std::array<int64_t, 2>> dims, int64_t first_element = 0) {
  tensor.base.offset_bytes += first_element * size_of(tensor.dtype);
  tensor.dims = {};
  tensor.rank = 0;
  for (const auto& [size, stride] : dims) tensor.dims[tensor.rank++] = {size, stride, 0, size};
  return tensor;
}

/// The tile gives the sizes and the tensor the strides. Each burst is the blocks of the innermost dimensions.
void load_as_it_is(Invocation& call, const Conv& dst, Window src) {
  if (size_of(src.dtype) != size_of(dst.dtype)) throw isa::invalid("src and dst must have elements of one size");
  const bool is_short = dst.state.rank_ == 4;
  const int outer = is_short ? 1 : dst.layout == Layout::NDC1HWC0 ? 4 : 3;
  const int64_t burst = dst.product(outer, is_short ? 3 : outer + 1) * isa::kBlockBytes;
  const auto dim = [&](int i) {
    const int64_t stride = static_cast<int32_t>(src.dims[is_short ? 1 : i].stride);
    return std::array{i < outer ? dst[i] : 1, i < outer ? stride * size_of(src.dtype) : 0};
  };
  Window bursts = view_of(src, {dim(0), dim(1), dim(2), dim(3), {burst, 1}});
  bursts.dtype = DType::U8;
  const Tile target = dst.matrix(1, 1).recast(DType::U8, dst.product(0, outer), burst);
  issue(call, instruction_of(call, 2, "copy_bursts", {target, bursts}));
}

void load(Invocation& call) {
  using enum Layout;
  call.require_size(2, 2);
  const Conv dst(call, 0);
  const Window src = call.window(1);
  const auto from = static_cast<Layout>(call.tensor_state(1).layout_);
  const auto is = [&](Layout source, Layout target) { return from == source && dst.layout == target; };
  if (space_of(dst.state.tile_type_) != isa::Space::Mat) throw isa::invalid("dst must be a TileType::Mat");
  // A5's library leaves these loads out of a vector core's code, and mixed kernels count on that.
  if (call.core.arch() == isa::Arch::A5 && call.core.kind() == isa::CoreKind::Vector) return;
  const bool is_volume = is(NDC1HWC0, NDC1HWC0) || is(FRACTAL_Z_3D, FRACTAL_Z_3D);
  if (is(NC1HWC0, NC1HWC0) || is(FRACTAL_Z, FRACTAL_Z) || (is_volume && call.core.arch() == isa::Arch::A3))
    return load_as_it_is(call, dst, src);

  const auto dim = [&](int i) {
    return std::array<int64_t, 2>{static_cast<int32_t>(src.dims[i].size), static_cast<int32_t>(src.dims[i].stride)};
  };
  // Fills the `index`th of the maps that dst has, whose blocks of channels have `lines` lines of `step` places.
  const auto split = [&](const Window& part, int64_t blocks, int64_t lines, int64_t step, int64_t index) {
    const Tile target = dst.matrix(lines * step, blocks * dst.block(), index * blocks * lines * step * dst.block());
    issue(call, instruction_of(call, 2, "tload.channels", {target, part, number(step)}));
  };
  if (is(NHWC, NC1HWC0) || is(NCHW, NC1HWC0)) {
    for (int64_t n = 0; n < dst[0]; ++n) {
      const int64_t first = n * dim(1)[1];
      split(from == NHWC ? view_of(src, {dim(2), dim(3), {dim(4)[0], 1}}, first)
                         : view_of(src, {dim(3), {dim(4)[0], 1}, dim(2)}, first),
            dst[1], dst[2], dst[3], n);
    }
  } else if (is(NCDHW, NDC1HWC0)) {
    if (dim(2)[0] > dst[1]) throw isa::out_of_bounds("src has the depth {}, but dst has {}", dim(2)[0], dst[1]);
    for (int64_t n = 0; n < dst[0]; ++n) {
      for (int64_t d = 0; d < dim(2)[0]; ++d) {
        split(view_of(src, {dim(3), {dim(4)[0], 1}, dim(1)}, n * dim(0)[1] + d * dim(2)[1]), dst[2], dst[3], dst[4],
              n * dst[1] + d);
      }
    }
  } else if (is(NCHW, FRACTAL_Z) || is(NCDHW, FRACTAL_Z_3D)) {
    // The library takes the places of a channel to have no gaps.
    const int filters = from == NCHW ? 1 : 0;
    const int64_t places = dim(2)[1] * (from == NCHW ? 1 : dim(2)[0]);
    const int64_t blocks = std::clamp<int64_t>(isa::ceil_div(dim(filters + 1)[0], dst.block()), 1, dst[0]);
    split(view_of(src, {{places, 1}, dim(filters), dim(filters + 1)}), blocks, dst[0] / blocks, dst.product(1, 3), 0);
  } else {
    throw isa::invalid("the library cannot load this layout of a GlobalTensor into this layout of a ConvTile");
  }
}

void expand(Invocation& call) {
  call.require_size(2, 2);
  const Conv dst(call, 0);
  const Tile target = dst.matrix(1, dst.product(0, dst.state.rank_));
  if (target.space != isa::Space::Mat) throw isa::invalid("dst must be a TileType::Mat");
  issue(call, instruction_of(call, 1, "texpands", {target, call.scalar(1).as(dst.dtype)}));
}

// ---- Into L0

/// Without a position it is TMOV, which takes the number of filters from the fourth dimension whatever the rank.
template <bool IsPlaced>
void extract(Invocation& call) {
  call.require_size(2, IsPlaced ? 4 : 2);
  const Conv src(call, 1);
  if (src.layout != Layout::FRACTAL_Z && (!IsPlaced || src.layout != Layout::FRACTAL_Z_3D))
    throw isa::invalid("src must have the layout FRACTAL_Z");
  const int64_t filters = IsPlaced && src.state.rank_ == 4 ? src.product(1, 3) : src[3];
  Tile fractals = src.matrix(src.product(0, src.state.rank_) / filters, filters);
  fractals.boxing = isa::Boxing::ColMajor;
  issue(call, instruction_of(call, 2, "textract.filter",
                             {call.tile(0), fractals, number(position(call, 2)), number(position(call, 3))}));
}

/// The core has the registers A and B. On A3 the two share their repeats and their padding value.
class MapRegisters {
 public:
  explicit MapRegisters(Invocation& call)
      : mode_(static_cast<Mode>(call.option("SetFmatrixMode").value_or(static_cast<int>(Mode::FMATRIX_A_MANUAL)))),
        own(set(call, mode_ == Mode::FMATRIX_B_AUTO || mode_ == Mode::FMATRIX_B_MANUAL)),
        shared(call.core.arch() == isa::Arch::A3 ? set(call, false) : own) {}

  bool is_automatic() const { return mode_ == Mode::FMATRIX_A_AUTO || mode_ == Mode::FMATRIX_B_AUTO; }

  void set_map(const abi::ConvState& tile) {
    own.map_h_ = tile.map_h_;
    own.map_w_ = tile.map_w_;
    std::ranges::copy(tile.pads_, std::begin(own.pads_));
  }
  void set_repeats(const abi::ConvState& tile) {
    shared.repeat_times_ = tile.repeat_times_;
    shared.dst_stride_ = tile.dst_stride_;
    shared.dst_row_ = tile.dst_row_;
  }
  void set_padding(const abi::ConvState& tile) { shared.pad_bits_ = tile.pad_bits_; }

 private:
  static abi::ConvState& set(Invocation& call, bool is_b) {
    std::optional<abi::ConvState>& held = call.execution.registers.convolution[is_b ? 1 : 0];
    return held ? *held : held.emplace(abi::ConvState{});
  }

  Mode mode_;

 public:
  abi::ConvState& own;
  abi::ConvState& shared;
};

/// In an automatic mode the library leaves it to TIMG2COL.
template <void (MapRegisters::*Set)(const abi::ConvState&)>
void set_register(Invocation& call) {
  call.require_size(1, 1);
  MapRegisters registers(call);
  if (!registers.is_automatic()) (registers.*Set)(call.conv_state(0));
}

isa::Scalar packed(uint64_t width, uint64_t height, std::array<uint64_t, 4> bytes) {
  return {DType::U64, width | height << 16 | bytes[0] << 32 | bytes[1] << 40 | bytes[2] << 48 | bytes[3] << 56};
}

void unfold(Invocation& call) {
  call.require_size(2, 4);
  const Tile dst = call.tile(0);
  const Conv src(call, 1);
  const abi::ConvState& tile = src.state;
  MapRegisters registers(call);
  if (registers.is_automatic()) {
    registers.set_map(tile);
    registers.set_repeats(tile);
    registers.set_padding(tile);
  }
  const abi::ConvState& map = registers.own;
  const abi::ConvState& shared = registers.shared;
  if (src.layout != Layout::NC1HWC0 && src.layout != Layout::NDC1HWC0)
    throw isa::invalid("src must have the layout NC1HWC0 or NDC1HWC0");
  if (map.map_h_ == 0 || map.map_w_ == 0)
    throw isa::invalid("the map has no size; give it one, and call SETFMATRIX in the same mode or use an AUTO mode");
  if (tile.channels_ == 0 || tile.channels_ % src.block() != 0)
    throw isa::invalid("the channel size is {}; ptosim needs a positive multiple of {}", tile.channels_, src.block());
  if (tile.transposes_ || shared.repeat_times_ != 1) throw isa::lacks("its transpose and its repeats");
  const int64_t stride = isa::ceil_div(std::max<int64_t>(dst.valid_rows, 0), isa::kFractalRows);
  if (call.core.arch() == isa::Arch::A5 &&
      (shared.dst_row_ != 0 || (dst.valid_cols > src.block() && shared.dst_stride_ != stride))) {
    throw isa::invalid("DstStride is {} and DstMposition {}; ptosim needs {} and 0, as a TMATMUL of dst does",
                       shared.dst_stride_, shared.dst_row_, stride);
  }
  issue(call, instruction_of(call, 2, "timg2col",
                             {dst, src.matrix(tile.channels_ / src.block(), src.block() * map.map_h_ * map.map_w_),
                              number(position(call, 2)), number(position(call, 3)),
                              packed(map.map_w_, map.map_h_, {map.pads_[0], map.pads_[1], map.pads_[2], map.pads_[3]}),
                              packed(tile.filter_w_, tile.filter_h_,
                                     {tile.stride_w_, tile.dilation_w_, tile.stride_h_, tile.dilation_h_}),
                              isa::Scalar{DType::U64, shared.pad_bits_}}));
}

// ---- TTRANS

void transpose(Invocation& call) {
  using enum Layout;
  call.require_size(3, 3);
  const Conv dst(call, 0);
  const Conv src(call, 1);
  const Tile tmp = call.tile(2);
  const auto is = [&](Layout source, Layout target) { return src.layout == source && dst.layout == target; };
  const bool is_grouped = src.layout == GNCHW || src.layout == GNC1HWC0;
  const int n = is_grouped ? 1 : 0;
  const int64_t plane = src.product(n + 2, n + 4);
  const auto planes = [&](int64_t count, int64_t rows, int64_t cols) {
    issue(call, instruction_of(call, 3, "ttrans.planes",
                               {dst.matrix(count, rows * cols), src.matrix(count, rows * cols), tmp, number(cols)}));
  };
  if (is(NCHW, NC1HWC0) || is(GNCHW, GNC1HWC0)) {
    planes(src.product(0, n + 1) * isa::ceil_div(src[n + 1], dst[n + 4]), dst[n + 4], plane);
  } else if ((is(NC1HWC0, NCHW) || is(GNC1HWC0, GNCHW)) && call.core.arch() == isa::Arch::A3) {
    planes(src.product(0, n + 2), plane, is_grouped ? src.block() : src[4]);
  } else if (is(NC1HWC0, FRACTAL_Z) || is(GNC1HWC0, FRACTAL_Z)) {
    const int64_t room = dst.product(1, 3);
    const int64_t c0 = src[n + 4];
    const int64_t parts = src[n + 1] * plane;
    if (src[n] > room) throw isa::out_of_bounds("src has {} filters, but dst has room for {}", src[n], room);
    Tile target = dst.matrix(src.product(0, n) * parts, room * c0);
    target.valid_cols = src[n] * c0;
    Tile groups = src.matrix(src.product(0, n), src[n] * parts * c0);
    groups.parent_rows = static_cast<int32_t>(groups.rows);
    groups.parent_cols = static_cast<int32_t>(std::min<int64_t>(room * parts * c0, INT32_MAX));
    isa::Instruction instruction = instruction_of(call, 3, "ttrans.filters", {target, groups, tmp, number(c0)});
    instruction.choose("grouped", is_grouped ? "true" : "false");
    issue(call, instruction);
  } else if (is(NCDHW, FRACTAL_Z_3D)) {
    const int64_t places = src.product(2, 5);
    const Tile target = dst.matrix(isa::ceil_div(src[1], dst[3]) * places, isa::round_up(src[0], dst[2]) * dst[3]);
    issue(call, instruction_of(call, 3, "ttrans.volumes",
                               {target, src.matrix(src[0], src[1] * places), tmp, number(dst[3]), number(src[2]),
                                number(src.product(3, 5))}));
  } else {
    throw isa::invalid("the library has no change between the layouts of these ConvTiles");
  }
}

}  // namespace

std::vector<Intrinsic> convolution_intrinsics() {
  return {
      {"SETFMATRIX", action(set_register<&MapRegisters::set_map>)},
      {"SET_IMG2COL_PADDING", action(set_register<&MapRegisters::set_padding>)},
      {"SET_IMG2COL_RPT", action(set_register<&MapRegisters::set_repeats>)},
      {"TEXPANDS", action(expand)},
      {"TEXTRACT", action(extract<true>)},
      {"TIMG2COL", action(unfold)},
      {"TLOAD", action(load)},
      {"TMOV", action(extract<false>)},
      {"TTRANS", action(transpose)},
  };
}

}  // namespace ptosim::cpp
