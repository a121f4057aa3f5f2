#include "isa/machine/repeats.hpp"

#include <algorithm>

namespace ptosim::isa::machine {
namespace {

/// No count that stays inside UB needs more repeats, unless its strides are zero.
constexpr int64_t kMaxCountedRepeats = 65535;
/// The distance after which addresses fall into the same banks of UB again.
constexpr int64_t kBankCycleBytes = 16 * kBlockBytes;

void add_rect(ActiveLanes& active, const Rect& rect) {
  if (rect.empty()) return;
  active.rects.push_back(rect);
  active.count += rect.rows * rect.cols;
}

void add_masked(ActiveLanes& active, const VectorMask& mask) {
  for (int64_t first = 0, end = 0; first < active.lanes; first = end + 1) {
    for (end = first; end < active.lanes && mask.has(end);) ++end;
    add_rect(active, {active.repeats, end - first, 0, first});
  }
}

/// Calls `visit(repeat, step, bytes)` for the elements of one operand, a block or less at a time. A step is an eighth
/// of a repeat's lanes.
template <typename Visit>
void for_each_step(const Decoder& decoder, uint8_t operand, const ActiveLanes& active, Visit visit) {
  for (const Pieces::Piece& piece : decoder.pieces()) {
    const auto part = std::ranges::find(piece, operand, &Pieces::Part::operand);
    if (part == piece.end()) continue;
    const Region& region = part->region;
    const int64_t size = size_of(region.dtype);
    const int64_t width = std::max<int64_t>(active.lanes / kBlocksPerRepeat / (is_packed(region.dtype) ? 2 : 1), 1);
    const bool is_contiguous = region.col_axis.digit(0).stride_bytes == size;
    const int64_t chunk = is_contiguous ? std::min(width, elements_per_block(region.dtype)) : 1;
    for (int64_t row = 0; row < region.rect.rows; ++row) {
      for (int64_t col = 0, count = 0; col < region.rect.cols; col += count) {
        const int64_t lane = region.rect.first_col + col;
        count = std::min(chunk - lane % chunk, region.rect.cols - col);
        const int64_t begin = region.offset_bytes(row, col);
        visit(region.rect.first_row + row, lane / width, ByteRange{begin, begin + count * size});
      }
    }
  }
}

/// When a byte is read or written: in which repeat, and in which eighth of it.
using Moment = std::pair<int64_t, int64_t>;

bool covers_the_same_lanes(const Decoder& decoder, uint8_t operand) {
  return std::ranges::all_of(decoder.pieces(), [&](const Pieces::Piece& piece) {
    const auto part = std::ranges::find(piece, operand, &Pieces::Part::operand);
    if (part == piece.end()) return true;
    const Region& a = piece.front().region;
    const Region& b = part->region;
    const int64_t last_row = a.rect.rows - 1;
    const int64_t last_col = a.rect.cols - 1;
    return size_of(a.dtype) == size_of(b.dtype) && a.rect.cols == b.rect.cols && a.base_bytes == b.base_bytes &&
           a.offset_bytes(0, last_col) == b.offset_bytes(0, last_col) &&
           a.offset_bytes(last_row, 0) == b.offset_bytes(last_row, 0);
  });
}

/// Whether two repeats write the same bytes, judging by where dst's rows start and end.
bool repeats_share_dst(const Decoder& decoder, const ActiveLanes& active) {
  if (active.repeats < 2) return false;
  return std::ranges::any_of(decoder.pieces(), [&](const Pieces::Piece& piece) {
    Region region = piece.front().region;
    if (region.rect.rows == 1 && decoder.pieces().size() == 1) return false;
    const int64_t pitch = region.row_axis.digit(0).stride_bytes;
    const int64_t lowest = region.base_bytes + region.row_axis.offset_bytes(region.rect.first_row);
    return pitch < region.offset_bytes(0, region.rect.cols - 1) + size_of(region.dtype) - lowest;
  });
}

/// Whether the vendor lets this source hold what an earlier repeat wrote. That is how a kernel sums repeats.
bool may_accumulate(Decoder& decoder, uint8_t operand) {
  constexpr DTypes kTypes{DType::F16, DType::F32, DType::I32};
  return decoder.row.attributes[kMayAccumulate] != 0 && operand == 2 && kTypes.contains(decoder.dst_type()) &&
         (decoder["dstRepeatStride"] == 0 || decoder["src1RepeatStride"] == 0);
}

}  // namespace

ActiveLanes active_lanes(Decoder& decoder, int64_t lanes, Masking masking) {
  const VectorMask& mask = decoder.registers.vector_mask;
  const bool counts = decoder.registers.counts_lanes();
  const bool reads_bits = masking == Masking::Lanes || masking == Masking::CountPerRepeat;
  const bool counts_each_repeat = masking == Masking::CountPerRepeat || masking == Masking::OnlyCount;
  decoder.modes = counts || reads_bits ? EnumSet{Mode::MaskMode, Mode::Mask} : EnumSet{Mode::MaskMode};
  decoder.lanes = lanes;
  ActiveLanes active{.repeats = counts && !counts_each_repeat ? ceil_div(mask.count(), lanes) : decoder["repeat"],
                     .lanes = lanes};
  if (counts && ceil_div(mask.count(), lanes) > kMaxCountedRepeats)
    throw out_of_bounds("the mask is in counter mode, and its count of {} elements fits no memory", mask.count());
  if (counts && counts_each_repeat) {
    add_rect(active, {active.repeats, mask.count()});
  } else if (counts && masking == Masking::Lanes) {
    add_rect(active, {mask.count() / lanes, lanes});
    add_rect(active, {1, mask.count() % lanes, mask.count() / lanes, 0});
    active.is_one_run = true;
  } else if (reads_bits && !mask.is_full(lanes)) {
    add_masked(active, mask);
  } else {
    add_rect(active, {active.repeats, lanes});
    active.is_one_run = true;
  }
  Effort& effort = decoder.effort();
  effort.repeats = counts && counts_each_repeat ? active.repeats * ceil_div(mask.count(), lanes) : active.repeats;
  effort.flops = active.count;
  effort.is_masked = active.count != effort.repeats * lanes;
  return active;
}

ActiveLanes active_lanes_of_one_repeat(Decoder& decoder, int64_t lanes) {
  const VectorMask& mask = decoder.registers.vector_mask;
  decoder.modes = {Mode::MaskMode, Mode::Mask};
  decoder.lanes = lanes;
  decoder.effort().repeats = 1;
  ActiveLanes active{.repeats = 1, .lanes = lanes};
  if (decoder.registers.counts_lanes()) {
    add_rect(active, {1, std::min(mask.count(), lanes)});
  } else {
    add_masked(active, mask);
  }
  return active;
}

Decoder::Part VectorOperand::under(const Rect& lanes) const {
  Rect rect = lanes;
  if (is_packed(dtype)) {
    if (lanes.first_col % 2 != 0 || lanes.cols % 2 != 0)
      throw invalid("the mask parts two 4-bit elements that share a byte");
    rect = {lanes.rows, lanes.cols / 2, lanes.first_row, lanes.first_col / 2};
  }
  const int64_t per_block = elements_per_block(dtype);
  const int64_t blocks = std::max<int64_t>(ceil_div(rect.first_col + rect.cols, per_block), 2);
  return {operand, cut(region_of(dtype, address, {{2, repeat_stride * kBlockBytes}},
                                 {{per_block, size_of(dtype)}, {blocks, block_stride * kBlockBytes}}),
                       rect)};
}

bool VectorOperand::is_dense(const ActiveLanes& active) const {
  const int64_t repeat_bytes = active.lanes * size_of(dtype) / (is_packed(dtype) ? 2 : 1);
  return block_stride == 1 && (active.repeats == 1 || repeat_stride * kBlockBytes == repeat_bytes);
}

VectorOperand vector_operand(Decoder& decoder, std::string_view name, DType dtype, const ActiveLanes& active) {
  const std::string prefix(name);
  const auto leaves_first_block = [&](const Rect& rect) {
    return rect.first_col + rect.cols > elements_per_block(dtype);
  };
  return {.operand = decoder.parameter(name).operand,
          .dtype = dtype,
          .address = decoder.address(name),
          .block_stride = std::ranges::any_of(active.rects, leaves_first_block) ? decoder[prefix + "BlockStride"] : 1,
          .repeat_stride = decoder.stride(prefix + "RepeatStride", active.repeats)};
}

void add_lanewise(Decoder& decoder, const ActiveLanes& active, std::span<const VectorOperand> operands) {
  const auto add = [&](const Rect& lanes) {
    Pieces::Piece parts;
    for (const VectorOperand& operand : operands) parts.push_back(operand.under(lanes));
    decoder.add(parts);
  };
  const auto stands_apart = [&](const VectorOperand& operand) {
    const VectorOperand& dst = operands.front();
    const bool is_in_place = operand.address == dst.address && size_of(operand.dtype) == size_of(dst.dtype);
    return is_in_place || operand.address >= dst.address + active.count * size_of(dst.dtype) ||
           dst.address >= operand.address + active.count * size_of(operand.dtype);
  };
  const auto is_dense = [&](const VectorOperand& operand) { return operand.is_dense(active); };
  decoder.effort().is_staggered = operands.size() == 3 && operands[1].repeat_stride == operands[2].repeat_stride &&
                                  std::abs(operands[1].address - operands[2].address) % kBankCycleBytes == kRepeatBytes;
  // A repeat that reads one block of a source is assumed to have no bank conflict, as at the tile level.
  if (operands.size() == 3 && std::ranges::count(operands, 0, &VectorOperand::block_stride) > 0)
    decoder.effort().is_staggered = true;
  if (active.is_one_run && std::ranges::all_of(operands, is_dense) && std::ranges::all_of(operands, stands_apart))
    return add({1, active.count});
  std::ranges::for_each(active.rects, add);
  check_overlap(decoder, active);
}

void check_overlap(Decoder& decoder, const ActiveLanes& active, bool writes_late) {
  const Access* result = decoder.access_of(kDst);
  if (result == nullptr) return;
  const bool shares_dst = repeats_share_dst(decoder, active);
  bool goes_in_turn = shares_dst;
  const ByteRange hull = hull_of(result->ranges);
  constexpr Moment kNever{INT64_MAX, 0};
  std::vector<Moment> written;
  for (const Parameter& source : decoder.row.parameters) {
    if (source.kind != Parameter::Kind::Pointer || source.operand == kDst || !decoder.overlap(kDst, source.operand))
      continue;
    if (!shares_dst && covers_the_same_lanes(decoder, source.operand)) continue;
    if (written.empty()) {
      written.resize(hull.end - hull.begin, kNever);
      for_each_step(decoder, kDst, active, [&](int64_t repeat, int64_t step, ByteRange bytes) {
        for (Moment& first : std::span(written).subspan(bytes.begin - hull.begin, bytes.end - bytes.begin))
          first = std::min(first, Moment{repeat, writes_late ? INT64_MAX : step});
      });
    }
    std::optional<std::pair<Moment, Moment>> clash;
    int64_t farthest = 0;  // The most repeats between a write and a later read of one byte.
    const bool accumulates = may_accumulate(decoder, source.operand);
    for_each_step(decoder, source.operand, active, [&](int64_t repeat, int64_t step, ByteRange bytes) {
      for (int64_t byte = std::max(bytes.begin, hull.begin); byte < std::min(bytes.end, hull.end); ++byte) {
        const Moment write = written[byte - hull.begin];
        if (write.first < repeat) farthest = std::max(farthest, repeat - write.first);
        if (write < Moment{repeat, step} && !(accumulates && write.first < repeat) && !clash)
          clash = {write, {repeat, step}};
      }
    });
    const bool is_near = clash && farthest <= kRepeatsReadAhead;
    if (is_near) decoder.access_of(source.operand)->kept = std::make_shared<std::vector<std::byte>>();
    goes_in_turn = goes_in_turn || (farthest > 0 && !is_near);
    if (!clash) continue;
    const auto [write, read] = *clash;
    decoder.faults.emplace_back(
        is_near ? Fault::Kind::NearOverlap : Fault::Kind::OperandOverlap,
        write.first < read.first
            ? fmt::format("repeat {} reads bytes of {} that repeat {} writes as dst, which the vendor forbids",
                          read.first, source.name, write.first)
            : fmt::format(
                  "dst overlaps {} in part within repeat {}, which the vendor forbids: it overwrites lanes that "
                  "are yet to be read",
                  source.name, read.first));
  }
  if (goes_in_turn) decoder.take_repeats_in_turn();
}

}  // namespace ptosim::isa::machine
