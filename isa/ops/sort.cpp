// Sorting, merging and counting. A sorted list is a row of 8-byte records, greatest first: a value, padded with
// zeros to four bytes, and then its index.
#include <algorithm>

#include "isa/ops/families.hpp"
#include "isa/ops/lanes.hpp"

namespace ptosim::isa::sort_ops {
namespace {

constexpr int64_t kRecordBytes = 8;
constexpr int64_t kSortedRun = 32;
constexpr std::size_t kMostLists = 4;

using Records = RecycledVector<uint64_t>;
using Lists = RecycledVector<std::span<const uint64_t>>;

/// Returns a record's sort key, which rises with its f16 or f32 value and is the same for both zeros. A NaN sorts
/// beyond the infinity of its sign: the library pads with a negative one.
int32_t rank_of(uint64_t record, DType dtype) {
  const bool is_half = dtype == DType::F16;
  const auto bits = static_cast<uint32_t>(is_half ? record << 16 : record);
  const auto magnitude = static_cast<int32_t>(bits & 0x7FFF'FFFF);
  if (magnitude > (is_half ? 0x7C00'0000 : 0x7F80'0000)) return (bits >> 31) != 0 ? -INT32_MAX : INT32_MAX;
  return (bits >> 31) != 0 ? -magnitude : magnitude;
}

int64_t elements_per_record(DType dtype) { return kRecordBytes / size_of(dtype); }

Records records_of(const View& row) {
  Records records(row.cols() / elements_per_record(row.dtype()));
  const int64_t cols = std::ssize(records) * elements_per_record(row.dtype());
  copy(View::dense(records.data(), row.dtype(), 1, cols), row.slice({1, cols}));
  return records;
}

/// Writes the records to one row of dst, and fills the rest of that row with garbage.
void write_records(const Call& call, Records records, int64_t row_number = 0) {
  const View row = call.views[kDst].slice({1, call.views[kDst].cols(), row_number, 0});
  records.resize(ceil_div(row.cols(), elements_per_record(row.dtype())), repeated(call.garbage));
  copy(row, View::dense(records.data(), row.dtype(), 1, row.cols()));
}

// ---- tsort32

/// Sorts up to 32 records, greatest first. Equal values keep their order.
void sort_run(std::span<uint64_t> run, DType dtype) {
  std::array<uint64_t, kSortedRun> given;
  std::array<int32_t, kSortedRun> ranks;
  std::ranges::copy(run, given.begin());
  std::ranges::transform(run, ranks.begin(), [dtype](uint64_t record) { return rank_of(record, dtype); });
  // A record's place is the count of those that precede it. Counting needs no branch, so for so few it beats a sort.
  const auto count = static_cast<int32_t>(run.size());
  for (int32_t i = 0; i < count; ++i) {
    int32_t place = 0;
    for (int32_t other = 0; other < count; ++other)
      place += static_cast<int32_t>(ranks[other] > ranks[i] - static_cast<int32_t>(other < i));
    run[place] = given[i];
  }
}

void sort_runs(const Call& call) {
  const DType dtype = call.views[1].dtype();
  const Lanes<uint64_t> values = read<uint64_t>(call.views[1].bits());
  const Lanes<uint64_t> indices = read<uint64_t>(call.views[2].bits());
  for (int64_t row = 0; row < values.rows(); ++row) {
    Records records(values.cols());
    const int64_t row_of_indices = row % indices.rows();
    for (int64_t col = 0; col < values.cols(); ++col)
      records[col] = values(row, col) | indices(row_of_indices, col) << 32;
    for (int64_t first = 0; first < values.cols(); first += kSortedRun)
      sort_run(std::span(records).subspan(first, std::min(kSortedRun, values.cols() - first)), dtype);
    write_records(call, std::move(records), row);
  }
}

void sortable(const Instruction& op) {
  require_dtype(op, 2, kInt32);
  require_layout(op, 2, {Layout::Nd});
  if (checks_tmp(op, 3)) require_at_least(op.bytes(3), op.bytes(1));
}

/// Plans tsort32. A last run of fewer than 32 values is padded in tmp, and written in full.
void plan_sort(const Instruction& op, Plan& plan) {
  Rect& dst = plan.uses[kDst].rect;
  const int64_t cols = plan.uses[1].rect.cols;
  const int64_t width = elements_per_record(op.dtype(kDst));
  dst.cols = std::max(std::min(round_up(cols, kSortedRun) * width, op.tile(kDst).cols), cols * width);
  plan.uses[1].rect.rows = dst.rows;
  plan.uses[2].rect = {plan.uses[2].rect.rows == 1 ? 1 : dst.rows, cols};
  if (cols % kSortedRun == 0) plan.uses[3].role = Role::None;
  if (!op.in_library() || op.on_a3() || !op.has(3)) return;
  // A5 pads a whole row in tmp or, if the row is long, only its last run.
  const bool is_long = cols > kMaxRepeats * kSortedRun / size_of(op.dtype(1));
  plan.uses[3].cover(op.tile(3).recast(op.dtype(1), 1, is_long ? kSortedRun : round_up(cols, kSortedRun)));
}

// ---- tmrgsort

/// Merges the sorted lists, and removes the merged records from `rest`. Of equal values, that of the earlier list comes
/// first.
Records merged(Lists& rest, DType dtype, bool stops_when_one_ends) {
  Records result;
  const auto precedes = [dtype](uint64_t a, uint64_t b) { return rank_of(a, dtype) > rank_of(b, dtype); };
  while (true) {
    std::span<const uint64_t>* best = nullptr;
    for (auto& list : rest) {
      if (list.empty() && stops_when_one_ends) return result;
      if (!list.empty() && (best == nullptr || precedes(list.front(), best->front()))) best = &list;
    }
    if (best == nullptr) return result;
    result.push_back(best->front());
    *best = best->subspan(1);
  }
}

constexpr std::size_t kBlockLength = 2;

void merge_blocks(const Call& call) {
  const DType dtype = call.views[kDst].dtype();
  const Records records = records_of(call.views[1]);
  const std::size_t length = call.scalar(kBlockLength).integer() / elements_per_record(dtype);
  Records result;
  for (std::size_t first = 0; first < records.size(); first += kMostLists * length) {
    Lists lists;
    for (std::size_t i = 0; i < kMostLists; ++i)
      lists.push_back(std::span(records).subspan(first + i * length, length));
    std::ranges::copy(merged(lists, dtype, false), std::back_inserter(result));
  }
  write_records(call, std::move(result));
}

void blocks_fit(const Instruction& op) {
  if (!op.in_library()) require_same_shape(op, 1, kDst);
  const int64_t length = op.integer(kBlockLength);
  if (length != kDynamic && (length <= 0 || length % 64 != 0))
    throw invalid("blockLen must be a positive multiple of 64, found {}", length);
}

void plan_merge_blocks(const Instruction& op, Plan& plan) {
  blocks_fit(op);
  Rect& src = plan.uses[1].rect;
  const int64_t length = op.integer(kBlockLength);
  const auto lists = static_cast<int64_t>(kMostLists);
  src.cols = src.cols / length / lists * lists * length;
  plan.uses[kDst].rect = src;
}

constexpr std::size_t kFirstList = 2;
constexpr std::size_t kMergeTmp = kFirstList + kMostLists;

RecycledVector<Records> lists_of(const Call& call) {
  RecycledVector<Records> lists;
  for (std::size_t i = kFirstList; i < kMergeTmp; ++i) {
    if (call.touches(i)) lists.push_back(records_of(call.views[i]));
  }
  return lists;
}

void merge_lists(const Call& call) {
  const RecycledVector<Records> lists = lists_of(call);
  Lists rest(lists.begin(), lists.end());
  const DType dtype = call.views[kDst].dtype();
  Records records = merged(rest, dtype, call.attributes[0] != 0);
  // Only the values show how far a merge gets that stops at the end of one list.
  const int64_t cols = std::ssize(records) * elements_per_record(dtype);
  if (call.attributes[0] != 0 && call.touches(kMergeTmp) && cols > call.views[kMergeTmp].cols()) {
    throw Fault(Fault::Kind::Precondition,
                fmt::format("the library merges {} elements into tmp, which has {}, so a board writes past its end",
                            cols, call.views[kMergeTmp].cols()));
  }
  write_records(call, std::move(records));
}

void count_merged(const Call& call) {
  const RecycledVector<Records> lists = lists_of(call);
  Lists rest(lists.begin(), lists.end());
  merged(rest, call.views[kFirstList].dtype(), true);
  fill(call.views[kDst], {DType::U16});
  for (std::size_t i = kFirstList, list = 0; i < kMergeTmp; ++i) {
    if (!call.touches(i)) continue;
    call.views[kDst].set(0, static_cast<int64_t>(i - kFirstList), {DType::U16, lists[list].size() - rest[list].size()});
    ++list;
  }
}

/// The library takes the length of a list from its valid columns, whatever its valid rows.
void take_lists(const Instruction& op, Plan& plan) {
  for (std::size_t i = kFirstList; i < kMergeTmp; ++i) {
    if (op.has(i)) plan.uses[i].rect.rows = 1;
  }
}

void plan_count_merged(const Instruction& op, Plan& plan) {
  take_lists(op, plan);
  static const BuiltInSync built_in_sync{.after = {{Pipe::V, Pipe::S}}};
  plan.built_in_sync = &built_in_sync;
}

void one_row_each(const Instruction& op) {
  for (std::size_t i = 0; i < kMaxOperands; ++i) {
    if (std::holds_alternative<Tile>(op.operands[i])) require_equal(op.rows(i), 1);
  }
}

void tmp_holds_all_lists(const Instruction& op) {
  if (!op.has(kMergeTmp)) return;
  require_same_dtype(op, kMergeTmp, kDst);
  if (op.in_library()) return;
  require_at_least(op.cols(kMergeTmp), op.cols(kDst));
  int64_t cols = 0;
  for (std::size_t i = kFirstList; i < kMergeTmp; ++i) cols += op.has(i) ? op.tile(i).cols : 0;
  require_at_least(op.cols(kMergeTmp), cols);
}

/// The lists are merged into tmp, and dst's valid columns are copied from there.
void plan_merge_lists(const Instruction& op, Plan& plan) {
  take_lists(op, plan);
  if (!op.in_library()) return;
  int64_t cols = 0;
  for (std::size_t i = kFirstList; i < kMergeTmp; ++i) cols += plan.uses[i].rect.cols;
  if (op.attributes[0] != 0) {
    // The merge waits until the scalar unit has read the counts.
    static const BuiltInSync after_counts{.before = {{Pipe::S, Pipe::V}}};
    plan.built_in_sync = &after_counts;
    cols = std::min(cols, op.tile(kMergeTmp).cols);
  }
  plan.uses[kMergeTmp].rect = {1, std::max(cols, plan.uses[kDst].rect.cols)};
}

// ---- thistogram

constexpr int64_t kBins = 256;

/// How many bytes above the counted one must match idx.
int64_t filters_of(DType dtype, const Attributes& attributes) { return size_of(dtype) - 1 - attributes[0]; }

void count_bytes(const Call& call) {
  const TempMatrix src(call.views[1]);
  const int64_t filters = filters_of(src->dtype(), call.attributes);
  const int shift = 8 * call.attributes[0];
  const TempMatrix bins(call.views[kDst].dtype(), src->rows(), kBins);
  for (int64_t row = 0; row < src->rows(); ++row) {
    uint64_t prefix = 0;
    for (int64_t i = 0; i < filters; ++i)
      prefix = prefix << 8 | call.views[2].get(size_of(src->dtype()) == 2 ? row : i, 0).bits;
    std::array<int64_t, kBins> counts{};
    for (int64_t col = 0; col < src->cols(); ++col) {
      const uint64_t bits = src->get(row, col).bits >> shift;
      if (bits >> 8 == prefix) ++counts[bits & 0xFF];
    }
    for (int64_t bin = 0, total = 0; bin < kBins; ++bin)
      bins->set(row, bin, Scalar::from_integer(DType::U32, total += counts[bin]));
  }
  copy(call.views[kDst], *bins);
}

void countable(const Instruction& op) {
  require_dtype(op, kDst, kInt32);
  require_dtype(op, 2, kInt8);
  require_equal(op.valid_rows(1), op.valid_rows(kDst));
  require_at_least(op.cols(kDst), kBins);
  if (op.tile(kDst).valid_cols != 0) require_at_least(op.valid_cols(kDst), kBins);
  const int64_t filters = filters_of(op.dtype(1), op.attributes);
  if (filters < 0) throw invalid("byte must be 0 or 1 for a 16-bit src");
  if (size_of(op.dtype(1)) == 2) {
    require_layout(op, 2, {Layout::Dn});
    require_equal(op.valid_rows(2), op.valid_rows(1));
  } else if (filters > 0) {
    require_layout(op, 2, {Layout::Nd});
    require_equal(op.rows(2), filters);
  }
}

/// The library steps 256 bins from row to row, whatever dst's columns.
void plan_count(const Instruction& op, Plan& plan) {
  const int64_t rows = plan.uses[1].rect.rows;
  const int64_t filters = filters_of(op.dtype(1), op.attributes);
  plan.uses[kDst].seen_as = op.tile(kDst).recast(op.dtype(kDst), op.tile(kDst).rows, kBins);
  plan.uses[kDst].rect = {rows, kBins};
  plan.uses[2].rect = {size_of(op.dtype(1)) == 2 ? rows * filters : filters, 1};
}

}  // namespace

std::vector<OpDef> rows() {
  constexpr auto kSorting = CostClass::VectorSort;
  const OperandDef executed{.name = "executed", .kind = OperandDef::Kind::Opaque, .is_out = true};
  // clang-format off
  return all_exact({
      {.name = "tsort32", .summary = "sorts each 32 values of a row, greatest first, into value and index records",
       .operands = {out("dst"), in("src"), in("idx").own_type(), scratch("tmp", kEveryArch)}, .routes = {kOnVector},
       .dtypes = kFloatTypes, .rules = {same_dtype, row_major, sortable}, .plan = plan_sort, .compute = sort_runs,
       .cost = kSorting,
       .note = "A record is 8 bytes: the value, padded with zeros to 4, and its index. Equal values keep their order. "
               "An idx of one valid row serves every row."},
      {.name = "tmrgsort", .summary = "merges each four sorted blocks of blockLen elements",
       .operands = {out("dst"), in("src"), scalar("blockLen")}, .attributes = {{"exhausted", {"false"}}},
       .routes = {kOnVector}, .dtypes = kFloatTypes, .rules = {same_dtype, one_row_each, integer_scalars, blocks_fit},
       .plan = plan_merge_blocks, .compute = merge_blocks, .cost = kSorting, .domain = {Needs::Descending, {1}}},
      {.name = "tmrgsort", .summary = "merges two to four sorted lists",
       .operands = {out("dst"), executed, in("src0"), in("src1"), in("src2").optional(), in("src3").optional(),
                    scratch("tmp", kEveryArch)},
       .attributes = {flag_attribute("exhausted")}, .routes = {kOnVector}, .dtypes = kFloatTypes,
       .rules = {same_dtype, one_row_each, tmp_holds_all_lists}, .plan = plan_merge_lists, .compute = merge_lists,
       .cost = kSorting,
       .domain = {Needs::Descending, {2, 3, 4, 5}},
       .note = "The last of ins is tmp, unless no_tmp follows it. With exhausted it stops when a list ends, and the "
               "rest of dst is garbage. No op of the IR can read executed, so only C++ gets it."},
      library_only({.name = "tmrgsort.count", .summary = "how many records a merge takes from each list until one ends",
                    .operands = {out("counts").own_type(), executed, in("src0"), in("src1"), in("src2").optional(),
                                 in("src3").optional()},
                    .routes = {kOnVector}, .dtypes = kFloatTypes, .rules = {one_row_each}, .plan = plan_count_merged,
                    .compute = count_merged, .cost = kSorting,
                    .note = "It is the first step of a TMRGSORT with exhausted, and the scalar unit waits for it."}),
      {.name = "thistogram", .summary = "the running totals of one byte's 256 values in each row",
       .operands = {out("dst"), in("src"), in("idx").own_type()},
       .attributes = {{.name = "byte", .fallback = 1, .most = 3}}, .routes = {kOnA5Vector},
       .dtypes = {{{}, kInt16 | kInt32}}, .rules = {row_major, countable}, .plan = plan_count, .compute = count_bytes,
       .cost = kSorting,
       .note = "Only elements whose higher bytes equal idx count. The bins start from zero, as in the library; they do "
               "not add to dst. The older isMSB stands for byte = 1 or 0."},
  });
  // clang-format on
}

}  // namespace ptosim::isa::sort_ops
