// The intrinsics that have a ConvTile among their operands.
#include <algorithm>

#include "frontends/cpp/intrinsics/binding.hpp"
#include "isa/library/conv_load.hpp"
#include "isa/library/conv_transpose.hpp"
#include "isa/library/img2col.hpp"
#include "pto/common/type.hpp"

namespace ptosim::cpp {
namespace {

using library::ConvTile;
using library::FmatrixMode;
using library::Img2colPart;

static_assert(abi::kConvRank == ConvTile::kMaxDims);
static_assert(static_cast<int>(pto::SetFmatrixMode::FMATRIX_B_AUTO) == static_cast<int>(FmatrixMode::AutoB) &&
              static_cast<int>(pto::SetFmatrixMode::FMATRIX_B_MANUAL) == static_cast<int>(FmatrixMode::ManualB));

ConvTile conv_tile(const Invocation& call, std::size_t i) {
  const abi::ConvState& state = call.conv_state(i);
  const bool has_memory = state.tile_type_ != static_cast<int>(pto::TileType::Ctrl);
  return {has_memory ? std::optional(space_of(state.tile_type_)) : std::nullopt,
          state.pointer_ != 0 ? call.addresses().find(state.pointer_).offset_bytes : isa::kDynamic,
          dtype_of(state.element_), static_cast<library::Format>(state.layout_),
          std::span(state.shape, std::clamp(state.rank_, 0, abi::kConvRank))};
}

library::Img2colSettings img2col_settings(const abi::ConvState& state) {
  return {.registers = {.map = {state.map_h_, state.map_w_, std::to_array(state.pads_)},
                        .repeats = {state.repeat_times_, state.dst_stride_, state.dst_row_},
                        .pad_bits = state.pad_bits_},
          .width = {state.filter_w_, state.stride_w_, state.dilation_w_},
          .height = {state.filter_h_, state.stride_h_, state.dilation_h_},
          .channels = state.channels_,
          .transposes = state.transposes_};
}

FmatrixMode fmatrix_mode(Invocation& call) {
  return static_cast<FmatrixMode>(call.option("SetFmatrixMode").value_or(isa::index_of(FmatrixMode::ManualA)));
}

int64_t integer_or_zero(const Invocation& call, std::size_t i) { return i < call.size() ? call.integer(i) : 0; }

/// Issues an instruction whose first `count` operands stand for those of the call.
void issue_named(Invocation& call, std::size_t count, const isa::Instruction& instruction) {
  call.name_operands(count);
  issue(call, instruction);
}

void load_conv(Invocation& call) {
  call.require_size(2, 2);
  const ConvTile dst = conv_tile(call, 0);
  library::load_conv_tile(call.core_state(), dst, call.window(1), call.format(1),
                          [&](const isa::Instruction& instruction) { issue_named(call, 2, instruction); });
}

void fill_conv(Invocation& call) {
  call.require_size(2, 2);
  const ConvTile dst = conv_tile(call, 0);
  issue_named(call, 1,
              library::make_instruction(call.core_state(), "texpands",
                                        {library::fill_target(dst), call.scalar(1).as(dst.dtype)}));
}

/// TEXTRACT(dst, src, row, col) or, without a position, TMOV(dst, src).
template <bool HasPosition>
void extract_filters(Invocation& call) {
  call.require_size(2, HasPosition ? 4 : 2);
  const isa::Tile filters = library::filter_matrix(conv_tile(call, 1), HasPosition);
  const auto position = [&](std::size_t i) { return library::conv_position(integer_or_zero(call, i)); };
  issue_named(call, 2,
              library::make_instruction(call.core_state(), "textract.filter",
                                        {call.tile(0), filters, position(2), position(3)}));
}

template <Img2colPart Part>
void set_register(Invocation& call) {
  call.require_size(1, 1);
  library::set_img2col_register(call.core_state(), fmatrix_mode(call), Part,
                                img2col_settings(call.conv_state(0)).registers);
}

void unfold_map(Invocation& call) {
  call.require_size(2, 4);
  const isa::Tile dst = call.tile(0);
  const ConvTile src = conv_tile(call, 1);
  isa::Instruction instruction =
      library::img2col(call.core_state(), fmatrix_mode(call), dst, src, img2col_settings(call.conv_state(1)));
  const int64_t row = integer_or_zero(call, 2);
  library::set_img2col_position(instruction, row, integer_or_zero(call, 3));
  issue_named(call, 2, instruction);
}

void transpose_conv(Invocation& call) {
  call.require_size(3, 3);
  const ConvTile dst = conv_tile(call, 0);
  const ConvTile src = conv_tile(call, 1);
  issue_named(call, 3, library::transpose_conv_tile(call.core_state(), dst, src, call.tile(2)));
}

}  // namespace

std::vector<Intrinsic> convolution_intrinsics() {
  return {
      {"SETFMATRIX", action(set_register<Img2colPart::Map>)},
      {"SET_IMG2COL_PADDING", action(set_register<Img2colPart::Padding>)},
      {"SET_IMG2COL_RPT", action(set_register<Img2colPart::Repeats>)},
      {"TEXPANDS", action(fill_conv)},
      {"TEXTRACT", action(extract_filters<true>)},
      {"TIMG2COL", action(unfold_map)},
      {"TLOAD", action(load_conv)},
      {"TMOV", action(extract_filters<false>)},
      {"TTRANS", action(transpose_conv)},
  };
}

}  // namespace ptosim::cpp
