// A5's copies from and to GM. Their strides count bytes from the start of one burst to the start of the next, and two
// loops in registers repeat them.
#include "isa/machine/bursts.hpp"

namespace ptosim::isa::machine::strided_copies {
namespace {

using namespace bursts;
using enum Space;

/// One level of repetition of a copy.
struct Loop {
  int64_t count = 1;
  int64_t gm_stride = 0;
  int64_t chip_stride = 0;
};

/// The bursts of a copy, and the two loops around them, innermost first.
using Loops = std::array<Loop, 3>;

bool is_load(const Decoder& decoder) { return decoder.operation.unit.from == Gm; }
Space on_chip(const Decoder& decoder) {
  return is_load(decoder) ? decoder.operation.unit.to : decoder.operation.unit.from;
}

void check_stride(Decoder& decoder, std::string_view name, int64_t stride) {
  if (stride % kBlockBytes == 0) return;
  decoder.faults.emplace_back(Fault::Kind::Misaligned,
                              fmt::format("{} is {} bytes in {}, which is no multiple of {}", name, stride,
                                          memory_name(on_chip(decoder)), kBlockBytes));
}

/// Returns the loops of a copy, or nothing if it moves no byte.
std::optional<Loops> loops_of(Decoder& decoder, int64_t bytes) {
  constexpr int kSizeBits = 21;
  constexpr int kGmStrideBits = 40;
  const auto first = static_cast<MoveRegister>(decoder.row.attributes.back());
  const uint64_t sizes = decoder.registers.moves[first].value_or(uint64_t{1} << kSizeBits | 1);
  Loops loops{{{decoder["nBurst"]}, {bits_of(sizes, 0, kSizeBits)}, {bits_of(sizes, kSizeBits, kSizeBits)}}};
  if (bytes == 0 || std::ranges::count(loops, 0, &Loop::count) > 0) return std::nullopt;
  require_bounded_work({std::max(bytes, kBlockBytes), loops[0].count, loops[1].count, loops[2].count});
  const std::string_view chip_stride = is_load(decoder) ? "dstStride" : "srcStride";
  loops[0].gm_stride = decoder.stride(is_load(decoder) ? "srcStride" : "dstStride", loops[0].count);
  loops[0].chip_stride = decoder.stride(chip_stride, loops[0].count);
  if (loops[0].chip_stride != bytes) check_stride(decoder, chip_stride, loops[0].chip_stride);
  for (const std::size_t i : {1, 2}) {
    if (loops[i].count == 1) continue;
    const uint64_t strides = decoder.required(static_cast<MoveRegister>(index_of(first) + i));
    loops[i].gm_stride = bits_of(strides, 0, kGmStrideBits);
    loops[i].chip_stride = bits_of(strides, kGmStrideBits, kSizeBits);
    check_stride(decoder, fmt::format("the stride of loop {}", i), loops[i].chip_stride);
  }
  return loops;
}

/// Adds `count` bursts from the burst `first` on, in every trip of the loops. Each takes `chip_bytes` on the chip.
void add_bursts(Decoder& decoder, Loops loops, DType dtype, int64_t first, int64_t count, int64_t chip_bytes) {
  loops[0].count = count;
  const auto part = [&](uint8_t operand, bool in_gm) {
    const auto stride = in_gm ? &Loop::gm_stride : &Loop::chip_stride;
    const auto digit = [&](std::size_t i) { return Axis::Digit{loops[i].count, loops[i].*stride}; };
    const int64_t start = decoder.address(operand == kDst ? "dst" : "src");
    const int64_t bytes = in_gm ? decoder["lenBurst"] : chip_bytes;
    return Decoder::Part{operand, region_of(dtype, start + first * loops[0].*stride, {digit(0), digit(1), digit(2)},
                                            {{bytes / size_of(dtype), size_of(dtype)}})};
  };
  if (count > 0) decoder.add({part(kDst, !is_load(decoder)), part(kSrc, is_load(decoder))});
}

void note_effort(Decoder& decoder, const Loops& loops, int64_t bytes) {
  const int64_t trips = loops[1].count * loops[2].count;
  const bool is_one_run = loops[0].gm_stride == bytes && loops[0].chip_stride == bytes;
  decoder.effort() = {.bytes = trips * loops[0].count * bytes, .bursts = trips * (is_one_run ? 1 : loops[0].count)};
}

void store(Decoder& decoder) {
  const int64_t bytes = decoder["lenBurst"];
  const std::optional<Loops> loops = loops_of(decoder, bytes);
  if (!loops) return;
  const DType dtype = type_of_store(decoder, type_of_data(decoder, bytes), bytes);
  add_bursts(decoder, *loops, dtype, 0, loops->front().count, bytes);
  note_effort(decoder, *loops, bytes);
}

void load(Decoder& decoder) {
  const int64_t bytes = decoder["lenBurst"];
  const std::optional<Loops> loops = loops_of(decoder, bytes);
  if (!loops) return;
  const int64_t count = loops->front().count;
  const bool is_compact = loops->front().chip_stride == bytes;
  const int64_t left = is_compact ? 0 : decoder["leftPaddingNum"];
  const int64_t right = is_compact ? 0 : decoder["rightPaddingNum"];
  DType dtype = type_of_data(decoder, bytes);
  // The widest element that the hardware pads with has 32 bits.
  if (size_of(dtype) > size_of(DType::U32) && (left + right > 0 || bytes % kBlockBytes != 0)) dtype = DType::U32;
  const int64_t padded = padded_bytes(dtype, bytes, left, right);
  // pto-isa pads L1 with zeros without setting its register, and passes on boards.
  const std::optional<uint64_t> padding = on_chip(decoder) == Vec
                                              ? decoder.registers.copy_padding
                                              : decoder.registers.moves[MoveRegister::PadValOutToL1].value_or(0);
  pad_with(decoder, left, decoder["dataSelect"] == 0, padding);
  decoder.operation.unit.dtype = dtype;
  if (is_compact && padded != bytes) {
    add_bursts(decoder, *loops, dtype, 0, count - 1, bytes);
    add_bursts(decoder, *loops, dtype, count - 1, 1, round_up(count * bytes, kBlockBytes) - (count - 1) * bytes);
  } else {
    add_bursts(decoder, *loops, dtype, 0, count, padded);
  }
  note_effort(decoder, *loops, bytes);
}

/// Returns the attributes of a copy whose loops have their sizes in this register.
Attributes looped_by(MoveRegister sizes) {
  Attributes attributes{};
  attributes.back() = static_cast<int32_t>(sizes);
  return attributes;
}

}  // namespace

std::vector<Row> rows() {
  using enum MoveRegister;
  const Parameters bursts{field("sid", 4), field("nBurst", 21), field("lenBurst", 21)};
  const auto loading = [&](MoveRegister sizes) {
    return Row{
        .summary = "copies bursts whose length and strides count bytes, and pads each to whole blocks",
        .parameters =
            bursts + Parameters{field("leftPaddingNum", 6), field("rightPaddingNum", 6), field("dataSelect", 1),
                                field("l2CacheCtl", 4), field("srcStride", 40), field("dstStride", 21)},
        .archs = kOnlyA5,
        .decode = load,
        .attributes = looped_by(sizes),
        .note =
            "The padding is the burst's first element or, with dataSelect, the value in the register. It ends with the "
            "burst's last block, as the vendor's manual says; PTOAS's docs fill up to dstStride. If dstStride is "
            "lenBurst, only the last burst is padded."};
  };
  return {copy_row("copy_gm_to_ubuf_align_v2", Gm, Vec, Pipe::MTE2, loading(LoopSizeOutToUb)),
          copy_row("copy_gm_to_cbuf_align_v2", Gm, Mat, Pipe::MTE2, loading(LoopSizeOutToL1)),
          copy_row("copy_ubuf_to_gm_align_v2", Vec, Gm, Pipe::MTE3,
                   {.summary = "copies bursts whose length and strides count bytes",
                    .parameters =
                        bursts + Parameters{field("l2CacheCtl", 4), field("dstStride", 40), field("srcStride", 21)},
                    .archs = kOnlyA5,
                    .decode = store,
                    .attributes = looped_by(LoopSizeUbToOut)})};
}

}  // namespace ptosim::isa::machine::strided_copies
