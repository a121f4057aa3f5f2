// The 3D loads, which unfold a feature map in L1 into a part of the matrix of its filter windows. With a filter of one
// pixel that matrix is the map itself, so the library also uses them to cut a matrix out of NZ fractals.
#include <algorithm>

#include "isa/machine/families.hpp"
#include "isa/machine/fractals.hpp"
#include "isa/ops/sweep.hpp"

namespace ptosim::isa::machine::img2col {
namespace {

constexpr uint8_t kSrc = 1;
/// The scalars have the positions that timg2col gives them.
enum Position : uint8_t { kFirstRow = 2, kFirstCol, kMap, kFilter, kPadding };

/// Returns the place in L0 of each element of the m by k part, which `transposes` turns into a k by m matrix.
Region target_of(Decoder& decoder, int64_t m, int64_t k, bool transposes, const Img2colRepeats& repeats) {
  const DType dtype = decoder.dst_type();
  const int64_t address = decoder.address("dst");
  if (decoder.operation.unit.to == Space::Right) return right_matrix(dtype, address, m, k);
  if (decoder.instruction.arch == Arch::A5) {
    if (repeats.dst_row != 0) throw lacks("the first row of dst that set_l3d_rpt asks for");
    const int64_t stride = int64_t{repeats.dst_stride} * kOperandFractalBytes;
    return transposes ? View{nullptr, nz_matrix(dtype, address, k, m, stride)}.transposed().region
                      : nz_matrix(dtype, address, m, k, stride);
  }
  if (!transposes) return left_matrix(dtype, address, m, k, k);
  return View{nullptr, left_matrix(dtype, address, k, m, round_up(m, kFractalRows))}.transposed().region;
}

/// Touches the blocks of the map that the part reads. `planes` has a row for each block of channels.
void touch_pixels(Decoder& decoder, const Region& planes, const Sweep& across, const Sweep& down, const Rect& part) {
  const int64_t c0 = elements_per_block(planes.dtype);
  const int64_t taps = across.taps * down.taps;
  const int64_t pixels = across.size * down.size;
  const int64_t first_tap = part.first_col / c0 % taps;
  for (int64_t plane = 0; plane < planes.rect.rows; ++plane) {
    std::vector<int64_t> read;
    const int64_t end_tap = std::min(first_tap + part.cols / c0 - plane * taps, taps);
    for (int64_t tap = plane == 0 ? first_tap : 0; tap < end_tap; ++tap) {
      for (int64_t stop = part.first_row; stop < part.first_row + part.rows; ++stop) {
        const int64_t y = down.place(stop / across.stops(), tap / across.taps);
        const int64_t x = across.place(stop % across.stops(), tap % across.taps);
        if (x >= 0 && y >= 0) read.push_back(plane * pixels + y * across.size + x);
      }
    }
    std::ranges::sort(read);
    for (auto first = read.begin(), last = first; first != read.end(); first = ++last) {
      while (last + 1 != read.end() && last[1] <= *last + 1) ++last;
      decoder.touch(
          {kSrc, matrix_at(planes.dtype, planes.base_bytes + *first * kBlockBytes, 1, (*last - *first + 1) * c0, 0)});
    }
  }
}

void decode_unfolding(Decoder& decoder) {
  const DType dtype = decoder.src_type();
  const int64_t c0 = elements_per_block(dtype);
  const FeatureMap& map = decoder.registers.img2col[decoder["fmatrixCtrl"]].map;
  const Img2colRegisters& shared =
      decoder.registers.img2col[decoder.instruction.arch == Arch::A5 ? decoder["fmatrixCtrl"] : 0];
  const Rect part{decoder["mExtension"], round_up(decoder["kExtension"], c0), decoder["mStartPt"], decoder["kStartPt"]};
  const int64_t channels = decoder["channelSize"];
  const Scalar map_word = map_word_of(map);
  const Scalar filter_word =
      filter_word_of({decoder["filterW"] + 256 * decoder["filterSizeW"], decoder["strideW"], decoder["dilationW"]},
                     {decoder["filterH"] + 256 * decoder["filterSizeH"], decoder["strideH"], decoder["dilationH"]});
  const Sweep across(map_word.bits, filter_word.bits, false);
  const Sweep down(map_word.bits, filter_word.bits, true);
  if (map == FeatureMap{}) throw invalid("the feature map has no size; call set_fmatrix first");
  if (part.empty() || std::min({channels, across.size, down.size, across.taps, down.taps}) == 0 ||
      shared.repeats.count == 0)
    return;
  if (shared.repeats.count > 1) throw lacks("its repeats, which set_l3d_rpt asks for");
  if (channels % c0 != 0) throw lacks("a channelSize of {}, which is no multiple of {}", channels, c0);
  if (part.first_col % c0 != 0) throw invalid("kStartPt is {}; expected a multiple of {}", part.first_col, c0);
  require_possible(across, down);
  const bool transposes = decoder["transpose"] != 0 || decoder.operation.unit.to == Space::Right;
  if (transposes && size_of(dtype) == 1) throw invalid("it cannot transpose 8-bit elements");

  require_bounded_work({part.rows, part.cols});
  const Decoder::Part target{kDst, target_of(decoder, part.rows, part.cols, transposes, shared.repeats)};
  decoder.touch(target);
  decoder.effort() = {.bytes = part.rows * part.cols * size_of(dtype), .bursts = 1, .converts = transposes};
  const int64_t pixels = across.size * down.size;
  const int64_t start = decoder.address("src");
  if (across.is_plain() && down.is_plain() && part.first_row + part.rows <= pixels) {
    const Decoder::Part source{
        kSrc,
        cut(region_of(dtype, start, {{2, kBlockBytes}}, {{c0, size_of(dtype)}, {2, pixels * kBlockBytes}}), part)};
    decoder.touch(source);
    return decoder.add_untouched(std::array{target, source});
  }
  const int64_t per_plane = across.taps * down.taps * c0;
  const int64_t first_plane = part.first_col / per_plane;
  const Region planes =
      matrix_at(dtype, start + first_plane * pixels * kBlockBytes,
                ceil_div(part.first_col + part.cols, per_plane) - first_plane, pixels * c0, pixels * kBlockBytes);
  touch_pixels(decoder, planes, across, down, part);
  decoder.add_untouched(std::array{target, Decoder::Part{kSrc, planes}});
  auto& scalars = decoder.operation.scalars;
  scalars[kFirstRow] = Scalar::from_integer(DType::I64, part.first_row);
  scalars[kFirstCol] = Scalar::from_integer(DType::I64, part.first_col);
  scalars[kMap] = map_word;
  scalars[kFilter] = filter_word;
  scalars[kPadding] = Scalar{DType::U64, shared.pad_bits};
}

void unfold(const Call& call) {
  static constexpr std::string_view kUnfold = "timg2col";
  const View& dst = call.views[kDst];
  if (!call.given_scalars[kMap]) return copy(dst, call.views[kSrc]);
  const TempMatrix windows(dst.dtype(), dst.rows(), dst.cols(), TempMatrix::kUndefined);
  Call dense = call;
  dense.views[kDst] = *windows;
  compute_as<kUnfold>(dense);
  copy(dst, *windows);
}

}  // namespace

std::vector<Row> rows() {
  using enum DType;
  const Parameters window{field("kExtension", 16), field("mExtension", 16), field("kStartPt", 16),
                          field("mStartPt", 16),   field("strideW", 6),     field("strideH", 6),
                          field("filterW", 8),     field("filterH", 8),     field("dilationW", 8),
                          field("dilationH", 8),   field("filterSizeW", 1), field("filterSizeH", 1),
                          field("transpose", 1),   field("fmatrixCtrl", 1), field("channelSize", 16)};
  // clang-format off
  return {
      {.name = "img2colv2_cbuf_to_ca", .summary = "unfolds a part of a feature map into a left factor",
       .parameters = Parameters{dst(Space::Left), src("src", kSrc, Space::Mat)} + window,
       .types = alike({I8, U8, F16, BF16, F32, I32, U32}), .pipe = Pipe::MTE1, .archs = kEveryArch,
       .decode = decode_unfolding, .op = {.compute = unfold},
       .note = "set_fmatrix gives the map's size, or set_fmatrix_b with fmatrixCtrl. A transposed result has its "
               "columns rounded up to 16. On a5, dst is in NZ fractals, with the stride that set_l3d_rpt gives."},
      {.name = "img2colv2_cbuf_to_cb", .summary = "unfolds a part of a feature map into a right factor",
       .parameters = Parameters{dst(Space::Right), src("src", kSrc, Space::Mat)} + window,
       .types = alike({F16, BF16, F32, I32, U32}), .pipe = Pipe::MTE1, .decode = decode_unfolding,
       .op = {.compute = unfold}, .note = "It always transposes its fractals, whatever transpose says."},
  };
  // clang-format on
}

}  // namespace ptosim::isa::machine::img2col
