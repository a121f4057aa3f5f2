// The loads that move whole fractals of 512 bytes, into L0A and L0B or into L1.
#include "isa/machine/families.hpp"

namespace ptosim::isa::machine::fractal_loads {
namespace {

using enum Space;

constexpr uint8_t kSrc = 1;

/// The squares of elements that a load moves. A square is one fractal or, if a fractal is not square, two.
struct Squares {
  int64_t count;
  int64_t first;       // The number of the first square in src.
  int64_t src_stride;  // In squares.
  int64_t dst_stride;  // In bytes.
  bool descends;
};

Squares squares_of(Decoder& decoder, std::string_view first) {
  const int64_t count = decoder["repeat"];
  const bool is_long_form = decoder.has("dstGap");
  const int64_t gap = is_long_form ? decoder.stride("dstGap", count) : 0;
  return {count, decoder[first], decoder.stride("srcStride", count), (gap + 1) * kOperandFractalBytes,
          is_long_form && count > 1 && decoder["addrMode"] != 0};
}

/// Calls `add(dst, src, count, src_stride)` with addresses and a stride in bytes: once, or for each square if they
/// descend.
template <typename Add>
void for_each_run(Decoder& decoder, const Squares& squares, int64_t square_bytes, Add add) {
  if (squares.count == 0) return;
  const int64_t to = decoder.address("dst");
  const int64_t from = decoder.address("src") + squares.first * square_bytes;
  const int64_t stride = squares.src_stride * square_bytes;
  if (!squares.descends) add(to, from, squares.count, stride);
  for (int64_t i = 0; squares.descends && i < squares.count; ++i)
    add(to + i * squares.dst_stride, from - i * stride, 1, 0);
  decoder.effort().bytes = squares.count * square_bytes;
  decoder.effort().bursts = decoder.operation.unit.from == Gm && stride != square_bytes ? squares.count : 1;
}

/// Adds a load that transposes each square. Both parts count their rows and columns as the source does.
void add_transposed(Decoder& decoder, const Squares& squares, int64_t fractal_stride) {
  const DType dtype = decoder.src_type();
  const int64_t size = size_of(dtype);
  const int64_t c0 = elements_per_block(dtype);
  const int64_t side = std::max(c0, kFractalRows);
  for_each_run(decoder, squares, side * side * size, [&](int64_t to, int64_t from, int64_t count, int64_t stride) {
    decoder.add({{kDst, region_of(dtype, to, {{c0, size}, {side / c0, fractal_stride}, {count, squares.dst_stride}},
                                  {{kFractalRows, kBlockBytes}, {side / kFractalRows, fractal_stride}})},
                 {kSrc, region_of(dtype, from, {{side, kBlockBytes}, {count, stride}},
                                  {{c0, size}, {side / c0, kOperandFractalBytes}})}});
  });
  decoder.effort().converts = true;
}

void load_fractals(Decoder& decoder) {
  const DType dtype = decoder.src_type();
  const Squares squares = squares_of(decoder, "baseIdx");
  const int64_t elements = kOperandFractalBytes / size_of(dtype);
  for_each_run(decoder, squares, kOperandFractalBytes, [&](int64_t to, int64_t from, int64_t count, int64_t stride) {
    decoder.add({{kDst, matrix_at(dtype, to, count, elements, squares.dst_stride)},
                 {kSrc, matrix_at(dtype, from, count, elements, stride)}});
  });
}

void load_into_l0(Decoder& decoder) {
  if (decoder["transpose"] == 0) return load_fractals(decoder);
  if (size_of(decoder.src_type()) != 2) throw invalid("it can transpose only 16-bit elements");
  add_transposed(decoder, squares_of(decoder, "baseIdx"), 0);
}

void load_transposed(Decoder& decoder) {
  const int64_t gap = size_of(decoder.src_type()) == 2 ? 0 : decoder["dstFracGap"];
  add_transposed(decoder, squares_of(decoder, "indexID"), (gap + 1) * kOperandFractalBytes);
}

Row load(Space from, Space to, Row row) {
  using enum DType;
  row.parameters = Parameters{dst(to), src("src", kSrc, from)} + row.parameters;
  row.types = alike({I8, U8, F16, BF16, F32, I32, U32});
  row.pipe = from == Gm ? Pipe::MTE2 : Pipe::MTE1;
  row.op.compute = [](const Call& call) { copy(call.views[kDst], call.views[kSrc]); };
  return row;
}

}  // namespace

std::vector<Row> rows() {
  const Parameters strides{field("repeat", 8), field("srcStride", 16), field("dstGap", 16)};
  const Parameters plain = Parameters{field("baseIdx", 16)} + strides + Parameters{field("sid", 4)};
  const Parameter descends = field("addrMode", 1);
  constexpr std::string_view kUnits =
      "baseIdx, srcStride and dstGap count fractals. With addrMode, the source descends.";
  // clang-format off
  std::vector<Row> rows{
      load(Gm, Mat, {.name = "load_gm_to_cbuf", .summary = "copies fractals", .parameters = plain + Parameters{descends},
                     .decode = load_fractals, .note = kUnits})};
  for (const auto& [suffix, space] : {std::pair("ca", Left), std::pair("cb", Right)}) {
    rows.push_back(load(Mat, space, {
        .name = fmt::format("load_cbuf_to_{}", suffix), .summary = "copies fractals, or transposes each",
        .parameters = plain + Parameters{field("transpose", 1), descends}, .decode = load_into_l0, .note = kUnits}));
    rows.push_back(load(Mat, space, {
        .name = fmt::format("load_cbuf_to_{}", suffix), .summary = "copies fractals without gaps, or transposes each",
        .parameters = {field("baseIdx", 16), field("repeat", 8), field("srcStride", 16), field("sid", 4),
                       field("transpose", 1)},
        .decode = load_into_l0}));
    rows.push_back(load(Mat, space, {
        .name = fmt::format("load_cbuf_to_{}_transpose", suffix), .summary = "transposes squares of one or two fractals",
        .parameters = Parameters{field("indexID", 16)} + strides + Parameters{descends, field("dstFracGap", 16)},
        .decode = load_transposed,
        .note = "indexID and srcStride count squares. dstGap counts the fractals between the first ones of two squares, "
                "and dstFracGap those between the two of one square."}));
  }
  // clang-format on
  return rows;
}

}  // namespace ptosim::isa::machine::fractal_loads
