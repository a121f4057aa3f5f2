// The vector instructions that move elements from one lane to another: gathers by offset, the compaction by a pattern,
// and the broadcast into blocks.
#include <algorithm>
#include <cstring>

#include "isa/machine/families.hpp"
#include "isa/machine/repeats.hpp"
#include "isa/ops/lanes.hpp"

namespace ptosim::isa::machine::gathers {
namespace {

using enum DType;

constexpr uint8_t kSrc = 1;

// ---- Gathers

constexpr uint8_t kTable = 2;
/// The constants of a gather: the address that its offsets count from, and the bytes that each offset takes.
enum Constant : std::size_t { kBase, kItemBytes };

/// Returns the field offsetAddr. It holds an address, which kernels often pass as a pointer.
int64_t base_of(Decoder& decoder) { return static_cast<uint32_t>(decoder["offsetAddr"]); }

/// Warns of a gather whose table starts in dst. Which other bytes the table has, only the offsets show.
void check_table(Decoder& decoder) {
  const Access* result = decoder.access_of(kDst);
  if (result == nullptr) return;
  if (const ByteRange dst = hull_of(result->ranges); base_of(decoder) >= dst.begin && base_of(decoder) < dst.end)
    decoder.faults.emplace_back(Fault::Kind::NearOverlap, "dst overlaps the table, which the vendor forbids");
}

void decode_gather(Decoder& decoder) {
  const DType dtype = decoder.dst_type();
  const ActiveLanes active = active_lanes(decoder, lanes_of(dtype));
  if (active.count == 0) return;
  const VectorOperand target{kDst, dtype, decoder.address("dst"), 1, decoder.stride("dstRepeatStride", active.repeats)};
  const VectorOperand offsets{kSrc, U32, decoder.address("src"), 1, active.lanes * size_of(U32) / kBlockBytes};
  decoder.constants() = {base_of(decoder), size_of(dtype)};
  for (const Rect& lanes : active.rects)
    decoder.add({target.under(lanes), offsets.under(lanes), decoder.anywhere(kTable)});
  check_overlap(decoder, active);
  check_table(decoder);
}

/// Returns dst with a row for each of its blocks, for the instructions that fill eight blocks in each repeat.
Decoder::Part blocks_of_dst(Decoder& decoder, int64_t repeats, int64_t block_stride) {
  const DType dtype = decoder.dst_type();
  decoder.effort().repeats = repeats;
  return {kDst, region_of(dtype, decoder.address("dst"),
                          {{kBlocksPerRepeat, block_stride * kBlockBytes},
                           {repeats, decoder.stride("dstRepeatStride", repeats) * kBlockBytes}},
                          {{elements_per_block(dtype), size_of(dtype)}})};
}

void decode_block_gather(Decoder& decoder) {
  const int64_t repeats = decoder["repeat"];
  decoder.constants() = {base_of(decoder), kBlockBytes};
  decoder.add({blocks_of_dst(decoder, repeats, std::max<int64_t>(decoder["dstBlockStride"], 1)),
               {kSrc, matrix_at(U32, decoder.address("src"), repeats * kBlocksPerRepeat, 1, size_of(U32))},
               decoder.anywhere(kTable)});
  if (repeats > 0 && decoder.overlap(kDst, kSrc))
    decoder.faults.emplace_back(Fault::Kind::NearOverlap, "dst overlaps src, which the vendor forbids");
  check_table(decoder);
}

/// Returns the address of each item that a piece gathers. Throws a Fault if one is misaligned or leaves UB.
Lanes<int64_t> addresses_of(const Call& call) {
  const int64_t bytes = call.constants[kItemBytes];
  Lanes<int64_t> addresses = read<int64_t>(call.views[kSrc]) + call.constants[kBase];
  for (const int64_t address : std::span(addresses.data(), addresses.size())) {
    const int64_t offset = address - call.constants[kBase];
    if (address + bytes > call.views[kTable].cols())
      throw out_of_bounds("the offset {} from {:#x} leaves UB", offset, call.constants[kBase]);
    if (address % bytes != 0) {
      throw Fault(Fault::Kind::Misaligned, fmt::format("the offset {} from {:#x} gives no multiple of {}", offset,
                                                       call.constants[kBase], bytes));
    }
  }
  return addresses;
}

RecycledVector<Rect> locate_items(const Call& call) {
  Lanes<int64_t> addresses = addresses_of(call);
  const std::span sorted(addresses.data(), addresses.size());
  std::ranges::sort(sorted);
  RecycledVector<Rect> runs;
  for (const int64_t address : sorted) {
    if (runs.empty() || address > runs.back().first_col + runs.back().cols) runs.push_back({1, 0, 0, address});
    runs.back().cols = address + call.constants[kItemBytes] - runs.back().first_col;
  }
  return runs;
}

void gather(const Call& call) {
  const View& dst = call.views[kDst];
  const int64_t bytes = call.constants[kItemBytes];
  const Lanes<int64_t> addresses = addresses_of(call);
  const TempMatrix items(dst.dtype(), dst.rows(), dst.cols(), TempMatrix::kUndefined);
  for (int64_t i = 0; i < addresses.size(); ++i)
    std::memcpy(items->memory + i * bytes, call.views[kTable].memory + addresses.data()[i], bytes);
  copy(dst, *items);
}

// ---- Broadcast

void decode_broadcast(Decoder& decoder) {
  const DType dtype = decoder.dst_type();
  const int64_t repeats = decoder["repeat"];
  const int64_t block_stride = decoder["dstBlockStride"];
  if (repeats > 0 && block_stride == 0) throw invalid("dstBlockStride must not be 0");
  decoder.add({blocks_of_dst(decoder, repeats, block_stride),
               {kSrc, matrix_at(dtype, decoder.address("src"), repeats * kBlocksPerRepeat, 1, size_of(dtype))}});
  // The elements of one repeat lie in one block, which is read before anything is written.
  if (repeats > 1 && decoder.overlap(kDst, kSrc))
    decoder.faults.emplace_back(Fault::Kind::OperandOverlap, "dst overlaps src, which the vendor forbids");
}

template <typename Element>
void broadcast_as(const Call& call) {
  constexpr int64_t kCount = kBlockBytes / sizeof(Element);
  const View& dst = call.views[kDst];
  const TempMatrix values(call.views[kSrc]);
  const TempMatrix blocks(dst.dtype(), dst.rows(), kCount, TempMatrix::kUndefined);
  for (int64_t row = 0; row < dst.rows(); ++row) {
    std::fill_n(reinterpret_cast<Element*>(blocks->memory) + row * kCount, kCount,
                reinterpret_cast<const Element*>(values->memory)[row]);
  }
  copy(dst, *blocks);
}

void broadcast(const Call& call) {
  (size_of(call.views[kDst].dtype()) == 2 ? broadcast_as<uint16_t> : broadcast_as<uint32_t>)(call);
}

// ---- Compaction

constexpr uint8_t kPatternBits = 2;
constexpr uint8_t kKeptCount = 3;
constexpr std::size_t kPattern = 0;
/// The lanes that each fixed pattern keeps out of every eight. With pattern 0 the bits are in src1.
constexpr std::array<uint8_t, 8> kPatterns{0, 0x55, 0xAA, 0x11, 0x22, 0x44, 0x88, 0xFF};

/// Calls `keep(row, col)` for each element that a vreducev2 keeps, in order.
template <typename Keep>
void for_each_kept(const Call& call, Keep keep) {
  const View& src = call.views[kSrc];
  const int32_t pattern = call.attributes[kPattern];
  for (int64_t row = 0; row < src.rows(); ++row) {
    const std::byte* bits = pattern == 0 ? call.views[kPatternBits].at(row, 0) : nullptr;
    for (int64_t col = 0; col < src.cols(); ++col) {
      const int eight = bits != nullptr ? std::to_integer<int>(bits[col / 8]) : kPatterns[pattern];
      if (((eight >> col % 8) & 1) != 0) keep(row, col);
    }
  }
}

void decode_compaction(Decoder& decoder) {
  const DType dtype = decoder.dst_type();
  const int64_t pattern = decoder["patternMode"];
  if (pattern >= std::ssize(kPatterns)) throw invalid("patternMode is {}; expected 0 to 7", pattern);
  decoder.operation.attributes[kPattern] = static_cast<int32_t>(pattern);
  const ActiveLanes active = active_lanes(decoder, lanes_of(dtype), Masking::OnlyCount);
  const Decoder::Part count{kKeptCount, matrix_at(U64, kKeptCountAt, 1, 1, 0)};
  if (active.count == 0) return decoder.add({count});
  const Rect& lanes = active.rects.front();
  int64_t kept = 0;
  for (int64_t lane = 0; lane < lanes.cols; ++lane) kept += pattern == 0 ? 1 : (kPatterns[pattern] >> lane % 8) & 1;
  Pieces::Piece parts{count,
                      {kDst, matrix_at(dtype, decoder.address("dst"), 1, kept * lanes.rows, 0)},
                      vector_operand(decoder, "src0", dtype, active).under(lanes)};
  if (pattern == 0) {
    decoder.mark_indexed(kDst);
    parts.push_back({kPatternBits, matrix_at(U8, decoder.address("src1"), lanes.rows, ceil_div(lanes.cols, 8),
                                             decoder.stride("src1RepeatStride", lanes.rows) * kBlockBytes)});
  }
  decoder.add(parts);
  if (decoder.overlap(kDst, kSrc) && pattern != 0 && decoder.address("dst") > decoder.address("src0")) {
    decoder.faults.emplace_back(Fault::Kind::OperandOverlap,
                                "dst starts inside src0, so it overwrites elements that are yet to be read");
  }
}

RecycledVector<Rect> locate_kept(const Call& call) {
  int64_t count = 0;
  for_each_kept(call, [&](int64_t /*row*/, int64_t /*col*/) { ++count; });
  return {{1, count}};
}

void compact(const Call& call) {
  int64_t count = 0;
  if (call.touches(kDst)) {
    const View& dst = call.views[kDst];
    const int64_t size = size_of(dst.dtype());
    const TempMatrix values(call.views[kSrc]);
    for_each_kept(call, [&](int64_t row, int64_t col) {
      std::memmove(values->memory + count++ * size, values->memory + (row * values->cols() + col) * size, size);
    });
    std::memcpy(dst.at(0, 0), values->memory, count * size);
  }
  call.views[kKeptCount].set(0, 0, {U64, static_cast<uint64_t>(count)});
}

}  // namespace

std::vector<Row> rows() {
  using enum CostClass;
  const std::vector<Types> words = alike({U16, U32});
  const Parameters gathering{dst(), src().typed(U32), field("offsetAddr", 64), field("dstRepeatStride", 12)};
  const Parameter table = implicit("the table", kTable, Role::Read, Space::Vec);
  constexpr EnumSet<Trait> kMoves{Trait::KeepsValues};
  // clang-format off
  return {
      {.name = "vgather", .summary = "the element at each byte offset of src, counted from offsetAddr",
       .parameters = gathering + Parameters{field("repeat", 8), table}, .types = words, .pipe = Pipe::V,
       .decode = decode_gather, .op = {.compute = gather, .cost = VectorGather, .traits = kMoves, .locate = locate_items}},
      {.name = "vgatherb", .summary = "the block at each byte offset of src, counted from offsetAddr",
       .parameters = gathering + Parameters{field("dstBlockStride", 8), field("repeat", 8), table}, .types = words,
       .pipe = Pipe::V, .decode = decode_block_gather,
       .op = {.compute = gather, .cost = VectorBlockGather, .traits = kMoves, .locate = locate_items},
       .note = "Each repeat gathers eight blocks, whatever the mask. A dstBlockStride of 0 counts as 1."},
      {.name = "vbrcb", .summary = "fills one block with each element of src",
       .parameters = {dst(), src(), field("dstBlockStride", 16), field("dstRepeatStride", 12), field("repeat", 8)},
       .types = words, .pipe = Pipe::V, .decode = decode_broadcast,
       .op = {.compute = broadcast, .cost = VectorUnary, .traits = kMoves},
       .note = "Each repeat fills eight blocks. The vendor gives it no mask, and ptosim assumes that it ignores the mask."},
      {.name = "vreducev2", .summary = "packs the elements of src0 that a pattern keeps, and counts them",
       .parameters = {dst(), src("src0", kSrc), src("src1", kPatternBits), field("repeat", 16), field("src0BlockStride", 8),
                      field("patternMode", 8), field("src0RepeatStride", 16), field("src1RepeatStride", 16),
                      implicit("RSVD_CNT", kKeptCount, Role::Write, Space::Spr)},
       .types = words, .pipe = Pipe::V, .decode = decode_compaction,
       .op = {.compute = compact, .cost = VectorCompact, .traits = kMoves, .locate = locate_kept},
       .note = "patternMode 1 and 2 keep one lane of each two, 3 to 6 one of each four, and 7 all. With 0, src1 has a "
               "bit for each lane. The mask's bits are ignored; in counter mode each repeat takes that many elements."},
  };
  // clang-format on
}

}  // namespace ptosim::isa::machine::gathers
