// The vector unit's sort and merge. A sorted list is a run of 8-byte records, greatest first, as for tsort32.
#include <algorithm>
#include <bit>

#include "isa/machine/families.hpp"
#include "isa/ops/table.hpp"

namespace ptosim::isa::machine::sorts {
namespace {

constexpr int64_t kRecordBytes = 8;
constexpr int64_t kSortedRun = 32;
constexpr int kLists = 4;
/// The operands of a merge have the positions that tmrgsort gives them.
constexpr uint8_t kCounts = 1;
constexpr uint8_t kFirstList = 2;
constexpr std::size_t kStopsEarly = 0;

void forbid_overlap(Decoder& decoder, uint8_t source, std::string_view name) {
  if (decoder.overlap(kDst, source))
    decoder.faults.emplace_back(Fault::Kind::OperandOverlap,
                                fmt::format("dst overlaps {}, which the vendor forbids", name));
}

void decode_sort(Decoder& decoder) {
  const DType dtype = decoder.src_type();
  const int64_t repeats = decoder["repeat"];
  const auto runs = [&](std::string_view name, DType type, int64_t bytes) {
    return matrix_at(type, decoder.address(name), repeats, bytes / size_of(type), bytes);
  };
  decoder.add({{kDst, runs("dst", dtype, kSortedRun * kRecordBytes)},
               {1, runs("src0", dtype, kSortedRun * size_of(dtype))},
               {2, runs("src1", DType::U32, kSortedRun * size_of(DType::U32))}});
  decoder.effort().repeats = repeats;
  forbid_overlap(decoder, 1, "src0");
  forbid_overlap(decoder, 2, "src1");
}

void decode_merge(Decoder& decoder) {
  const auto config = static_cast<uint64_t>(decoder["config"]);
  const auto lengths = static_cast<uint64_t>(decoder["lengths"]);
  const int64_t repeats = bits_of(config, 0, 8);
  const auto valid = static_cast<uint64_t>(bits_of(config, 8, 4));
  const bool stops_early = bits_of(config, 12, 1) != 0;
  if (valid != 3 && valid != 7 && valid != 15)
    throw invalid("the bits 8 to 11 of config are {}; expected 3, 7 or 15", valid);
  const int lists = std::popcount(valid);
  const DType dtype = decoder.src_type();
  const int64_t per_record = kRecordBytes / size_of(dtype);
  const auto& starts = decoder.instruction.listed;
  int64_t records = 0;
  bool lie_in_a_row = lists == kLists;
  for (int i = 0; i < lists; ++i) {
    decoder.check_alignment(fmt::format("list {}", i), Space::Vec, starts[i], kRecordBytes);
    lie_in_a_row = lie_in_a_row && starts[i] == starts[0] + records * kRecordBytes &&
                   bits_of(lengths, 16 * i, 16) == bits_of(lengths, 0, 16);
    records += bits_of(lengths, 16 * i, 16);
  }
  if (repeats > 1 && (!lie_in_a_row || stops_early))
    throw invalid("with several repeats it needs four lists of one length without gaps, and cannot stop early");
  decoder.operation.attributes[kStopsEarly] = stops_early ? 1 : 0;
  if (stops_early) decoder.mark_indexed(kDst);
  for (int64_t offset = 0; offset < repeats * records * kRecordBytes; offset += records * kRecordBytes) {
    Pieces::Piece parts{{kDst, matrix_at(dtype, decoder.address("dst") + offset, 1, records * per_record, 0)}};
    if (stops_early) parts.push_back({kCounts, matrix_at(DType::U16, kMergedCountsAt, 1, kLists, 0)});
    for (int i = 0; i < lists; ++i) {
      parts.push_back({static_cast<uint8_t>(kFirstList + i),
                       matrix_at(dtype, starts[i] + offset, 1, bits_of(lengths, 16 * i, 16) * per_record, 0)});
    }
    decoder.add(parts);
  }
  decoder.effort().repeats = ceil_div(repeats * records * kRecordBytes, kRepeatBytes);
  for (int i = 0; i < lists; ++i) forbid_overlap(decoder, kFirstList + i, fmt::format("list {}", i));
}

/// Writes how many records the merge takes from each list before one of them ends. Returns the elements that they fill.
int64_t count_merged(Call call, const View& counts) {
  static constexpr std::string_view kCount = "tmrgsort.count";
  const int64_t per_record = kRecordBytes / size_of(call.views[kDst].dtype());
  call.views[kDst] = counts;
  compute_as<kCount>(call);
  int64_t records = 0;
  for (int i = 0; i < kLists; ++i) records += counts.get(0, i).integer();
  return records * per_record;
}

RecycledVector<Rect> locate_merged(const Call& call) {
  return {{1, count_merged(call, *TempMatrix(DType::U16, 1, kLists))}};
}

void merge(const Call& call) {
  static const auto merge_lists = library_forms_of("tmrgsort")[1].compute;
  if (call.attributes[kStopsEarly] == 0) return merge_lists(call);
  Call shortened = call;
  shortened.views[kDst].region.rect.cols = count_merged(call, call.views[kCounts]);
  merge_lists(shortened);
}

}  // namespace

std::vector<Row> rows() {
  const std::vector<Types> floats = alike({DType::F16, DType::F32});
  const auto list_operand = [](std::string_view name, uint8_t i) {
    return implicit(name, kFirstList + i, Role::Read, Space::Vec);
  };
  // clang-format off
  return {
      {.name = "vbitsort", .summary = "sorts each 32 values of src0, with their indices in src1, into records",
       .parameters = {dst(), src("src0", 1), src("src1", 2).typed(DType::U32), field("repeat", 8)}, .types = floats,
       .pipe = Pipe::V, .archs = kEveryArch, .decode = decode_sort, .op = arithmetic_of("tsort32")},
      {.name = "vmrgsort4", .summary = "merges two to four sorted lists of records",
       .parameters = {dst(), list("lists", kLists), field("lengths", 64), field("config", 64),
                      implicit("VMS4_SR", kCounts, Role::Write, Space::Spr), list_operand("list 0", 0),
                      list_operand("list 1", 1), list_operand("list 2", 2), list_operand("list 3", 3)},
       .types = floats, .pipe = Pipe::V, .archs = kEveryArch, .decode = decode_merge,
       .op = {.compute = merge, .cost = CostClass::VectorSort, .traits = {Trait::KeepsValues}, .locate = locate_merged},
       .note = "lengths has 16 bits for each list. config has the repeats in its bits 0 to 7, a bit for each valid "
               "list from bit 8, and in bit 12 whether to stop when a list ends."},
  };
  // clang-format on
}

}  // namespace ptosim::isa::machine::sorts
