// A5's loads for the cube unit: from GM into NZ fractals in L1, and from L1 into L0A, L0B, their scales, BT and FB.
#include "isa/machine/bursts.hpp"
#include "isa/machine/fractals.hpp"

namespace ptosim::isa::machine::cube_loads {
namespace {

using namespace bursts;
using enum Space;

/// The attribute that tells two rows of one decode function apart.
constexpr std::size_t kVariant = 3;
Attributes variant(bool is_set) { return {0, 0, 0, is_set ? 1 : 0}; }
constexpr std::size_t kTransposesNibbles = 0;

// ---- Into L1

void load_as_fractals(Decoder& decoder) {
  constexpr int64_t kSmallC0 = 4;
  const uint64_t targets = decoder.required(MoveRegister::Mte2NzPara);
  const bool by_columns = decoder.row.attributes[kVariant] != 0;
  const DType dtype = decoder.src_type();
  const int64_t size = size_of(dtype);
  FractalCopy copy{
      .dtype = dtype, .matrices = bits_of(targets, 0, 16), .rows = decoder["nValue"], .cols = decoder["dValue"]};
  if (copy.matrices == 0 || copy.rows == 0 || copy.cols == 0) return;
  const int64_t pitch = decoder.stride("loop1SrcStride", by_columns ? copy.cols : copy.rows);
  copy.src = {by_columns ? size : pitch, by_columns ? pitch : size, decoder.stride("loop4SrcStride", copy.matrices)};
  copy.dst = {bits_of(targets, 16, 16) * kBlockBytes, bits_of(targets, 32, 16) * kBlockBytes,
              bits_of(targets, 48, 16) * kBlockBytes};
  if (decoder["smallC0"] == 0) return add_as_fractals(decoder, copy, elements_per_block(dtype));
  if (copy.cols > kSmallC0) throw invalid("smallC0 needs a dValue of at most {}, found {}", kSmallC0, copy.cols);
  copy.dst.row = kSmallC0 * size;
  add_as_fractals(decoder, copy, kSmallC0);
  const int64_t used = copy.rows * copy.dst.row;
  decoder.add({{kDst, matrix_at(dtype, decoder.address("dst") + used, copy.matrices,
                                (round_up(used, kBlockBytes) - used) / size, copy.dst.matrix)}});
}

// ---- Into L0

void load_fractals(Decoder& decoder) {
  const int64_t m_step = decoder["mStep"];
  const int64_t k_step = decoder["kStep"];
  if (m_step == 0 || k_step == 0) return;
  const bool has_nibbles = decoder.row.attributes[kVariant] != 0;
  const DType dtype = has_nibbles ? DType::U8 : decoder.src_type();
  const int64_t k_start = decoder["kStart"];
  const int64_t src_stride = decoder.stride("srcStride", k_start + k_step) * kOperandFractalBytes;
  const int64_t to = decoder.address("dst");
  const int64_t from = decoder.address("src") + k_start * src_stride + decoder["mStart"] * kOperandFractalBytes;
  const int64_t c0 = elements_per_block(dtype);
  const int64_t rows = m_step * kFractalRows;
  const bool transposes = decoder["transpose"] != 0;
  decoder.effort() = {.bytes = m_step * k_step * kOperandFractalBytes, .bursts = 1, .converts = transposes};
  if (!transposes) {
    const int64_t dst_stride = decoder.stride("dstStride", k_step) * kOperandFractalBytes;
    return decoder.add({{kDst, matrix_at(dtype, to, k_step, rows * c0, dst_stride)},
                        {kSrc, matrix_at(dtype, from, k_step, rows * c0, src_stride)}});
  }
  const int64_t packing = has_nibbles ? 2 : 1;
  const int64_t cols = k_step * c0;
  if (size_of(dtype) > 4) throw invalid("it cannot transpose 64-bit elements");
  if (rows % (c0 * packing) != 0)
    throw invalid("mStep is {}; a transpose of these elements needs a multiple of {}", m_step,
                  c0 * packing / kFractalRows);
  if (cols % kFractalRows != 0) throw invalid("kStep is {}; a transpose of 32-bit elements needs an even one", k_step);
  const int64_t dst_stride = decoder.stride("dstStride", rows / packing / c0) * kOperandFractalBytes;
  const Region target = nz_matrix(dtype, to, cols * packing, rows / packing, dst_stride);
  decoder.operation.attributes[kTransposesNibbles] = has_nibbles ? 1 : 0;
  decoder.add({{kDst, has_nibbles ? target : View{nullptr, target}.transposed().region},
               {kSrc, nz_matrix(dtype, from, rows, cols, src_stride)}});
}

/// Copies fractals, or transposes a matrix whose bytes hold two elements each.
void copy_fractals(const Call& call) {
  const View& dst = call.views[kDst];
  if (call.attributes[kTransposesNibbles] == 0) return copy(dst, call.views[kSrc]);
  const TempMatrix source(call.views[kSrc]);
  const TempMatrix result(dst.dtype(), dst.rows(), dst.cols(), TempMatrix::kUndefined);
  for (int64_t row = 0; row < dst.rows(); ++row) {
    const auto nibble = [&](int64_t col) { return (*source->at(col, row / 2) >> (row % 2 * 4)) & std::byte{0xF}; };
    for (int64_t col = 0; col < dst.cols(); ++col) *result->at(row, col) = nibble(2 * col) | nibble(2 * col + 1) << 4;
  }
  copy(dst, *result);
}

void load_scales(Decoder& decoder) {
  const int64_t count = decoder["xStep"];
  const int64_t bytes = decoder["yStep"] * kBlockBytes;
  if (count == 0 || bytes == 0) return;
  const int64_t first = decoder["xStart"];
  const int64_t src_stride = decoder.stride("srcStride", first + count) * kBlockBytes;
  const int64_t from = decoder.address("src") + first * src_stride + decoder["yStart"] * kBlockBytes;
  decoder.add({{kDst, matrix_at(DType::U8, decoder.address("dst"), count, bytes,
                                decoder.stride("dstStride", count) * kBlockBytes)},
               {kSrc, matrix_at(DType::U8, from, count, bytes, src_stride)}});
  decoder.effort() = {.bytes = count * bytes, .bursts = 1};
}

// ---- Into the small buffers

/// Adds a copy of bursts that count `unit_bytes` in src, and whose gaps in dst count those too.
void add_table_copy(Decoder& decoder, DType from, DType to, int64_t unit_bytes) {
  const int64_t count = decoder["nBurst"];
  const int64_t bytes = decoder["lenBurst"] * unit_bytes;
  if (count == 0 || bytes == 0) return;
  const int64_t cols = bytes / size_of(from);
  decoder.add({{kDst, matrix_at(to, decoder.address("dst"), count, cols,
                                cols * size_of(to) + decoder.stride("dstGap", count) * unit_bytes)},
               {kSrc, matrix_at(from, decoder.address("src"), count, cols,
                                bytes + decoder.stride("srcGap", count) * kBlockBytes)}});
  decoder.effort() = {.bytes = count * bytes, .bursts = count};
}

void copy_to_bias_table(Decoder& decoder) {
  const DType dtype = decoder.src_type();
  if (dtype == DType::F16 && decoder["convControl"] == 0) throw lacks("an f16 bias without convControl");
  add_table_copy(decoder, dtype, is_float(dtype) ? DType::F32 : dtype, kBlockBytes);
}

void copy_to_fixpipe_buffer(Decoder& decoder) {
  add_table_copy(decoder, decoder.src_type(), decoder.src_type(), 2 * kBlockBytes);
}

}  // namespace

std::vector<Row> rows() {
  using enum DType;
  const Parameters gaps{field("nBurst", 12), field("lenBurst", 16), field("srcGap", 16), field("dstGap", 16)};
  const Parameters strides{field("srcStride", 16), field("dstStride", 16)};
  std::vector<Row> rows{
      copy_row("copy_cbuf_to_bt", Mat, Bias, Pipe::MTE1,
               {.summary = "copies bursts whose length and gaps count blocks, and widens 16-bit floats to f32",
                .parameters = Parameters{field("convControl", 1)} + gaps,
                .types = {{F32, F32}, {I32, I32}, {F32, F16}, {F32, BF16}},
                .archs = kOnlyA5,
                .decode = copy_to_bias_table,
                .op = {.compute = copy_or_widen},
                .note = "f16 needs convControl."}),
      copy_row("copy_cbuf_to_fbuf", Mat, Scaling, Pipe::FIX,
               {.summary = "copies bursts of units of 64 bytes",
                .parameters = gaps,
                .archs = kOnlyA5,
                .decode = copy_to_fixpipe_buffer,
                .note = "srcGap counts blocks, and dstGap counts units. The scales of the fixpipe lie from address 0, "
                        "and the slopes of its ReLU from 0x10000."})};
  // pto-isa gives the address in BT as a number.
  rows.front().parameters.front().typing = Typing::Free;
  for (const bool by_columns : {false, true}) {
    rows.push_back(copy_row(
        fmt::format("copy_gm_to_cbuf_multi_{}2nz", by_columns ? "dn" : "nd"), Gm, Mat, Pipe::MTE2,
        {.summary =
             fmt::format("copies matrices of nValue rows and dValue columns, which GM holds {}, into NZ fractals",
                         by_columns ? "column by column" : "row by row"),
         .parameters = {field("sid", 4), field("loop1SrcStride", 40), field("l2CacheCtl", 4), field("nValue", 16),
                        field("dValue", 21), field("loop4SrcStride", 40), field("smallC0", 1)},
         .archs = kOnlyA5,
         .decode = load_as_fractals,
         .attributes = variant(by_columns),
         .note =
             "The strides in GM count bytes, and set_mte2_nz_para gives the rest. The rest of each row's last block "
             "gets zeros. With smallC0, rows of four elements follow each other."}));
  }
  for (const auto& [suffix, space, scales] : {std::tuple("ca", Left, LeftScale), std::tuple("cb", Right, RightScale)}) {
    for (const bool has_nibbles : {false, true}) {
      rows.push_back(copy_row(
          fmt::format("load_cbuf_to_{}{}", suffix, has_nibbles ? "_s4" : ""), Mat, space, Pipe::MTE1,
          {.summary = fmt::format("copies or transposes mStep by kStep NZ fractals{}",
                                  has_nibbles ? " of 4-bit elements" : ""),
           .parameters = Parameters{field("mStart", 16), field("kStart", 16), field("mStep", 8), field("kStep", 8)} +
                         strides + Parameters{field("transpose", 1)},
           .archs = kOnlyA5,
           .decode = load_fractals,
           .attributes = variant(has_nibbles),
           .op = {.compute = copy_fractals},
           .note = "All fields count fractals. The strides lead from one column of fractals to the next."}));
    }
    rows.push_back(copy_row(
        fmt::format("load_cbuf_to_{}_mx", suffix), Mat, scales, Pipe::MTE1,
        {.summary = "copies xStep rows of yStep fractals of MX scales",
         .parameters =
             Parameters{field("xStart", 16), field("yStart", 16), field("xStep", 8), field("yStep", 8)} + strides,
         .archs = kOnlyA5,
         .decode = load_scales,
         .note = "A fractal has two scales for each of 16 rows. dst is a sixteenth of the address of their matrix."}));
  }
  return rows;
}

}  // namespace ptosim::isa::machine::cube_loads
