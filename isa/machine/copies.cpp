// The copies and fills that work in bursts: runs of bytes with one length and one stride. Both architectures have most
// of them.
#include "isa/machine/bursts.hpp"

namespace ptosim::isa::machine::copies {
namespace {

using namespace bursts;
using enum Space;

/// The attribute that gives the size of an element, for the copies whose names state it.
constexpr std::size_t kElementBytes = 3;

/// The lengths and strides of a copy, in bytes.
struct Bursts {
  int64_t count;
  int64_t bytes;
  int64_t dst_stride;
  int64_t src_stride;
};

void add_bursts(Decoder& decoder, const Bursts& bursts, DType dtype, int64_t dst_bytes) {
  if (bursts.count == 0 || bursts.bytes == 0) return;
  dtype = type_of_store(decoder, dtype, bursts.bytes);
  const int64_t size = size_of(dtype);
  decoder.add({{kDst, matrix_at(dtype, decoder.address("dst"), bursts.count, dst_bytes / size, bursts.dst_stride)},
               {kSrc, matrix_at(dtype, decoder.address("src"), bursts.count, bursts.bytes / size, bursts.src_stride)}});
  const bool is_one_run = bursts.dst_stride == bursts.bytes && bursts.src_stride == bursts.bytes;
  const int64_t bytes = bursts.count * bursts.bytes;
  decoder.effort() = {
      .repeats = ceil_div(bytes, kRepeatBytes), .bytes = bytes, .bursts = is_one_run ? 1 : bursts.count};
}

void add_bursts(Decoder& decoder, const Bursts& bursts) {
  add_bursts(decoder, bursts, type_of_data(decoder, bursts.bytes), bursts.bytes);
}

// ---- Whole blocks

Bursts block_bursts(Decoder& decoder) {
  const int64_t count = decoder["nBurst"];
  const int64_t blocks = decoder["lenBurst"];
  return {count, blocks * kBlockBytes, (blocks + decoder.stride("dstGap", count)) * kBlockBytes,
          (blocks + decoder.stride("srcGap", count)) * kBlockBytes};
}

void copy_blocks(Decoder& decoder) { add_bursts(decoder, block_bursts(decoder)); }

void copy_inside_ub(Decoder& decoder) {
  const Bursts bursts = block_bursts(decoder);
  add_bursts(decoder, bursts);
  if (bursts.count == 0)
    decoder.faults.emplace_back(Fault::Kind::Precondition,
                                "nBurst is 0, which the vendor forbids, and which has hung a core");
  if (!decoder.overlap(kDst, kSrc)) return;
  const int64_t ahead = decoder.address("dst") - decoder.address("src");
  if (std::max(ahead, ahead + (bursts.count - 1) * (bursts.dst_stride - bursts.src_stride)) > 0) {
    decoder.faults.emplace_back(
        Fault::Kind::OperandOverlap,
        "dst overlaps src and lies ahead of it, so it overwrites bytes that are yet to be read");
  }
}

void load_blocks_into_l1(Decoder& decoder) {
  if (decoder["padMode"] != 0) throw lacks("padMode {}, which widens or narrows each block", decoder["padMode"]);
  copy_blocks(decoder);
}

void store_blocks(Decoder& decoder) {
  if (decoder["byteMode"] != 0) throw lacks("its byteMode");
  copy_blocks(decoder);
}

/// Decodes a copy from one core of a block to another, on A5.
template <bool ToCubeCore>
void copy_between_cores(Decoder& decoder) {
  copy_blocks(decoder);
  if (Access* target = decoder.access_of(kDst))
    target->holder = ToCubeCore ? Holder::Cube : decoder["subBlockId"] == 0 ? Holder::Vector0 : Holder::Vector1;
}

// ---- Any number of bytes

/// Returns the type of the elements of a copy whose name ends in b8, b16 or b32.
DType type_of_width(Decoder& decoder, int64_t bytes) {
  const int64_t size = decoder.row.attributes[kElementBytes];
  const DType given = type_of_data(decoder, bytes);
  return size_of(given) == size ? given : unsigned_of_size(size);
}

void load_bytes(Decoder& decoder) {
  const int64_t count = decoder["nBurst"];
  const int64_t bytes = decoder["lenBurst"];
  const DType dtype = type_of_width(decoder, bytes);
  const int64_t left = decoder["leftPaddingNum"];
  const int64_t right = decoder["rightPaddingNum"];
  const int64_t padded = padded_bytes(dtype, bytes, left, right);
  pad_with(decoder, left, left + right == 0, decoder.registers.copy_padding);
  add_bursts(
      decoder,
      {count, bytes, padded + decoder.stride("dstGap", count) * kBlockBytes, bytes + decoder.stride("srcGap", count)},
      dtype, padded);
}

void store_bytes(Decoder& decoder) {
  if (decoder["leftPaddingNum"] != 0 || decoder["rightPaddingNum"] != 0) throw lacks("padding in a store");
  const int64_t count = decoder["nBurst"];
  const int64_t bytes = decoder["lenBurst"];
  add_bursts(decoder, {count, bytes, bytes + decoder.stride("dstGap", count),
                       round_up(bytes, kBlockBytes) + decoder.stride("srcGap", count) * kBlockBytes});
}

// ---- Into L1 as fractals

void load_as_fractals(Decoder& decoder) {
  const int64_t matrices = decoder["ndNum"];
  const int64_t rows = decoder["nValue"];
  const int64_t cols = decoder["dValue"];
  if (matrices == 0 || rows == 0 || cols == 0) return;
  const DType dtype = type_of_width(decoder, 0);
  const int64_t size = size_of(dtype);
  const int64_t c0 = elements_per_block(dtype);
  add_as_fractals(
      decoder,
      {dtype,
       matrices,
       rows,
       cols,
       {decoder.stride("dstNzNStride", rows) * kBlockBytes,
        decoder.stride("dstNzC0Stride", ceil_div(cols, c0)) * kBlockBytes,
        decoder.stride("dstNzMatrixStride", matrices) * size},
       {decoder.stride("srcDValue", rows) * size, size, decoder.stride("srcNdMatrixStride", matrices) * size}},
      c0);
}

// ---- Out of L1 into the small buffers

/// Returns the bytes of a copy into BT or FB. The vendor's manuals disagree on the gaps between several bursts.
int64_t single_burst(Decoder& decoder, int64_t unit_bytes) {
  const int64_t count = decoder["nBurst"];
  if (count > 1) throw lacks("more than one burst here");
  return count * decoder["lenBurst"] * unit_bytes;
}

void copy_to_bias_table(Decoder& decoder) {
  constexpr int64_t kUnitBytes = 64;
  const int64_t bytes = single_burst(decoder, kUnitBytes);
  const bool widens = decoder["convControl"] != 0;
  const DType from = widens ? DType::F16 : type_of_data(decoder, bytes);
  const int64_t count = bytes / size_of(from);
  decoder.add({{kDst, matrix_at(widens ? DType::F32 : from, decoder.address("dst", kUnitBytes), 1, count, 0)},
               {kSrc, matrix_at(from, decoder.address("src"), 1, count, 0)}});
  decoder.effort() = {.bytes = bytes, .bursts = 1};
}

void copy_to_fixpipe_buffer(Decoder& decoder) {
  constexpr int64_t kUnitBytes = 128;
  decoder.check_alignment("dst", Scaling, decoder.address("dst", 1), kUnitBytes);
  add_bursts(decoder, {1, single_burst(decoder, kUnitBytes)});
}

// ---- Fills

void fill_l1(Decoder& decoder) {
  const auto config = static_cast<uint64_t>(decoder["config"]);
  const int64_t count = bits_of(config, 0, 15);
  const int64_t bytes = bits_of(config, 16, 15) * kBlockBytes;
  const Scalar value = decoder.value("value");
  const DType dtype = unsigned_of_size(std::min({size_of(decoder.dst_type()), size_of(value.dtype), int64_t{4}}));
  decoder.add({{kDst, matrix_at(dtype, decoder.address("dst"), count, bytes / size_of(dtype),
                                bytes + bits_of(config, 32, 15) * kBlockBytes)}});
  decoder.effort() = {.bytes = count * bytes, .bursts = count};
}

void fill_with_bits(const Call& call) { fill(call.views[kDst], call.scalar(1)); }

}  // namespace

std::vector<Row> rows() {
  const Parameter sid = field("sid", 4);
  const Parameters gaps{field("nBurst", 12), field("lenBurst", 16), field("srcGap", 16), field("dstGap", 16)};
  const Parameters blocks = Parameters{sid} + gaps;
  const Parameters bytes{sid,
                         field("nBurst", 12),
                         field("lenBurst", 21),
                         field("leftPaddingNum", 6),
                         field("rightPaddingNum", 6),
                         field("srcGap", 32),
                         field("dstGap", 32)};
  const Parameters fractals{sid,
                            field("ndNum", 12),
                            field("nValue", 16),
                            field("dValue", 16),
                            field("srcNdMatrixStride", 16),
                            field("srcDValue", 16),
                            field("dstNzC0Stride", 16),
                            field("dstNzNStride", 16),
                            field("dstNzMatrixStride", 16)};
  const std::string of_blocks = "copies bursts whose length and gaps count blocks";
  // clang-format off
  std::vector<Row> rows{
      copy_row("copy_gm_to_ubuf", Gm, Vec, Pipe::MTE2,
               {.summary = of_blocks, .parameters = blocks, .archs = kEveryArch, .decode = copy_blocks}),
      copy_row("copy_ubuf_to_gm", Vec, Gm, Pipe::MTE3,
               {.summary = of_blocks, .parameters = blocks + Parameters{field("byteMode", 1).optional()},
                .archs = kEveryArch, .decode = store_blocks}),
      copy_row("copy_ubuf_to_ubuf", Vec, Vec, Pipe::V,
               {.summary = of_blocks, .parameters = blocks, .archs = kEveryArch, .decode = copy_inside_ub}),
      copy_row("copy_ubuf_to_ubuf", Vec, Vec, Pipe::V,
               {.summary = "does the same, without sid",
                .parameters = {field("nBurst", 16), field("lenBurst", 16), field("srcGap", 16), field("dstGap", 16)},
                .archs = kOnlyA5, .decode = copy_inside_ub}),
      copy_row("copy_gm_to_cbuf", Gm, Mat, Pipe::MTE2,
               {.summary = of_blocks, .parameters = blocks + Parameters{field("padMode", 4).optional()},
                .archs = kEveryArch, .decode = load_blocks_into_l1}),
      copy_row("copy_cbuf_to_gm", Mat, Gm, Pipe::MTE3,
               {.summary = of_blocks, .parameters = blocks, .archs = kEveryArch, .decode = copy_blocks}),
      copy_row("copy_cbuf_to_ubuf", Mat, Vec, Pipe::MTE1,
               {.summary = of_blocks + ", into the UB of one vector core",
                .parameters = Parameters{field("subBlockId", 1)} + gaps, .archs = kOnlyA5,
                .decode = copy_between_cores<false>}),
      copy_row("copy_ubuf_to_cbuf", Vec, Mat, Pipe::MTE3,
               {.summary = of_blocks + ", into the cube core's L1", .parameters = blocks, .archs = kOnlyA5,
                .decode = copy_between_cores<true>}),
      copy_row("copy_cbuf_to_bt", Mat, Bias, Pipe::MTE1,
               {.summary = "copies units of 64 bytes; with convControl it widens f16 to f32",
                .parameters = Parameters{field("convControl", 1)} + gaps, .decode = copy_to_bias_table,
                .op = {.compute = copy_or_widen}}),
      copy_row("copy_cbuf_to_fbuf", Mat, Scaling, Pipe::FIX,
               {.summary = "copies units of 128 bytes", .parameters = gaps, .decode = copy_to_fixpipe_buffer}),
  };
  for (const auto& [suffix, size] : {std::pair("b8", 1), std::pair("b16", 2), std::pair("b32", 4)}) {
    const Attributes width{0, 0, 0, size};
    rows.push_back(copy_row(fmt::format("copy_gm_to_ubuf_align_{}", suffix), Gm, Vec, Pipe::MTE2,
        {.summary = "copies bursts of any length, and pads each to whole blocks", .parameters = bytes,
         .decode = load_bytes, .attributes = width,
         .note = "lenBurst and srcGap count bytes, and dstGap counts blocks. The padding, and the rest of the last "
                 "block, get the value of set_mov_pad_val. Without padding, the rest gets the burst's "
                 "first element."}));
    rows.push_back(copy_row(fmt::format("copy_ubuf_to_gm_align_{}", suffix), Vec, Gm, Pipe::MTE3,
        {.summary = "copies bursts of any length, each from the start of a block", .parameters = bytes,
         .decode = store_bytes, .attributes = width,
         .note = "lenBurst and dstGap count bytes, and srcGap counts blocks."}));
    rows.push_back(copy_row(fmt::format("copy_gm_to_cbuf_multi_nd2nz_{}{}", suffix, size == 4 ? "s" : ""),
        Gm, Mat, Pipe::MTE2,
        {.summary = "copies ndNum matrices of nValue rows and dValue columns into NZ fractals", .parameters = fractals,
         .decode = load_as_fractals, .attributes = width,
         .note = "dstNzC0Stride and dstNzNStride count blocks, and the other strides count elements. The rest of each "
                 "row's last block gets zeros."}));
  }
  for (const char* name : {"create_cbuf_matrix", "create_cbuf_matrix_bf16"}) {
    rows.push_back({.name = name, .summary = "fills bursts of L1 with the bits of a value",
                    .parameters = {dst(Mat), field("config", 64), value("value", 1)}, .pipe = Pipe::MTE2,
                    .archs = kEveryArch, .decode = fill_l1, .op = {.compute = fill_with_bits},
                    .note = "config has three fields of 15 bits, from the bits 0, 16 and 32: the number of bursts, the "
                            "blocks in each, and the blocks between two."});
  }
  // clang-format on
  return rows;
}

}  // namespace ptosim::isa::machine::copies
