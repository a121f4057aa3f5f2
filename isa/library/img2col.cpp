#include "isa/library/img2col.hpp"

#include <algorithm>

#include "isa/ops/sweep.hpp"
#include "isa/support/fault.hpp"

namespace ptosim::isa::library {
namespace {

bool is_automatic(FmatrixMode mode) { return mode == FmatrixMode::AutoA || mode == FmatrixMode::AutoB; }

/// Returns the register set that holds the feature map of this mode.
Img2colRegisters& map_set(const CoreState& core, FmatrixMode mode) {
  return core.registers.img2col[mode == FmatrixMode::AutoB || mode == FmatrixMode::ManualB ? 1 : 0];
}

/// Returns the register set that holds the repeats and the padding value of this mode. On A3, B shares those of A.
Img2colRegisters& repeats_set(const CoreState& core, FmatrixMode mode) {
  return core.arch == Arch::A3 ? core.registers.img2col[0] : map_set(core, mode);
}

}  // namespace

void set_img2col_register(const CoreState& core, FmatrixMode mode, Img2colPart part, const Img2colRegisters& values) {
  if (is_automatic(mode)) return;
  switch (part) {
    case Img2colPart::Map: map_set(core, mode).map = values.map; break;
    case Img2colPart::Repeats: repeats_set(core, mode).repeats = values.repeats; break;
    case Img2colPart::Padding: repeats_set(core, mode).pad_bits = values.pad_bits; break;
  }
}

Instruction img2col(const CoreState& core, FmatrixMode mode, const Tile& dst, const ConvTile& src,
                    const Img2colSettings& settings) {
  FeatureMap& map = map_set(core, mode).map;
  Img2colRepeats& repeats = repeats_set(core, mode).repeats;
  uint64_t& pad_bits = repeats_set(core, mode).pad_bits;
  if (is_automatic(mode)) {
    map = settings.registers.map;
    repeats = settings.registers.repeats;
    pad_bits = settings.registers.pad_bits;
  }
  if (src.format != Format::NC1HWC0 && src.format != Format::NDC1HWC0)
    throw invalid("src must have the layout NC1HWC0 or NDC1HWC0");
  if (map.height == 0 || map.width == 0)
    throw invalid("the map has no size; give it one, and call SETFMATRIX in the same mode or use an AUTO mode");
  if (settings.channels == 0 || settings.channels % src.block() != 0)
    throw invalid("the channel size is {}; ptosim needs a positive multiple of {}", settings.channels, src.block());
  if (settings.transposes || repeats.count != 1) throw lacks("its transpose and its repeats");
  const int64_t stride = ceil_div(std::max<int64_t>(dst.valid_rows, 0), kFractalRows);
  if (core.arch == Arch::A5 &&
      (repeats.dst_row != 0 || (dst.valid_cols > src.block() && repeats.dst_stride != stride))) {
    throw invalid("DstStride is {} and DstMposition {}; ptosim needs {} and 0, as a TMATMUL of dst does",
                  repeats.dst_stride, repeats.dst_row, stride);
  }
  const Tile planes = src.matrix(settings.channels / src.block(), src.block() * map.height * map.width);
  const Scalar map_word = map_word_of(map);
  const Scalar filter_word = filter_word_of({settings.width.size, settings.width.stride, settings.width.dilation},
                                            {settings.height.size, settings.height.stride, settings.height.dilation});
  return make_instruction(core, "timg2col", {dst, planes, {}, {}, map_word, filter_word, Scalar{DType::U64, pad_bits}});
}

void set_img2col_position(Instruction& instruction, int64_t row, int64_t col) {
  instruction.operands[2] = conv_position(row);
  instruction.operands[3] = conv_position(col);
}

}  // namespace ptosim::isa::library
