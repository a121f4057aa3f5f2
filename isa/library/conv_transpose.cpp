#include "isa/library/conv_transpose.hpp"

#include <algorithm>

#include "isa/support/fault.hpp"

namespace ptosim::isa::library {

Instruction transpose_conv_tile(const CoreState& core, const ConvTile& dst, const ConvTile& src, const Tile& tmp) {
  using enum Format;
  const auto is = [&](Format source, Format target) { return src.format == source && dst.format == target; };
  const bool is_grouped = src.format == GNCHW || src.format == GNC1HWC0;
  const int n = is_grouped ? 1 : 0;  // Where the dimension N is.
  const int64_t plane = src.product(n + 2, n + 4);
  const auto planes = [&](int64_t count, int64_t rows, int64_t cols) {
    return make_instruction(core, "ttrans.planes",
                            {dst.matrix(count, rows * cols), src.matrix(count, rows * cols), tmp, conv_number(cols)});
  };
  if (is(NCHW, NC1HWC0) || is(GNCHW, GNC1HWC0))
    return planes(src.product(0, n + 1) * ceil_div(src[n + 1], dst[n + 4]), dst[n + 4], plane);
  if ((is(NC1HWC0, NCHW) || is(GNC1HWC0, GNCHW)) && core.arch == Arch::A3)
    return planes(src.product(0, n + 2), plane, is_grouped ? src.block() : src[4]);
  if (is(NC1HWC0, FRACTAL_Z) || is(GNC1HWC0, FRACTAL_Z)) {
    const int64_t room = dst.product(1, 3);
    const int64_t c0 = src[n + 4];
    const int64_t parts = src[n + 1] * plane;
    if (src[n] > room) throw out_of_bounds("src has {} filters, but dst has room for {}", src[n], room);
    Tile target = dst.matrix(src.product(0, n) * parts, room * c0);
    target.valid_cols = src[n] * c0;
    Tile groups = src.matrix(src.product(0, n), src[n] * parts * c0);
    groups.parent_rows = static_cast<int32_t>(groups.rows);
    groups.parent_cols = static_cast<int32_t>(std::min<int64_t>(room * parts * c0, INT32_MAX));
    Instruction instruction = make_instruction(core, "ttrans.filters", {target, groups, tmp, conv_number(c0)});
    instruction.choose("grouped", is_grouped ? "true" : "false");
    return instruction;
  }
  if (is(NCDHW, FRACTAL_Z_3D)) {
    const int64_t pixels = src.product(2, 5);
    const Tile target = dst.matrix(ceil_div(src[1], dst[3]) * pixels, round_up(src[0], dst[2]) * dst[3]);
    return make_instruction(core, "ttrans.volumes",
                            {target, src.matrix(src[0], src[1] * pixels), tmp, conv_number(dst[3]), conv_number(src[2]),
                             conv_number(src.product(3, 5))});
  }
  throw invalid("the library has no change between the layouts of these ConvTiles");
}

}  // namespace ptosim::isa::library
