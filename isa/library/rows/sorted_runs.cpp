#include "isa/library/rows/sorted_runs.hpp"

#include "isa/library/rows/forms.hpp"

namespace ptosim::isa::library {
namespace {

constexpr std::size_t kSortIndices = 2;
constexpr std::size_t kSortTmp = 3;

void require_whole_runs(Expansion& e) {
  const Rect region{e.valid(kDst).rows, e.valid(e.position_of("src")).cols};
  // ptoas gives the op a tmp if the IR does not.
  e.require(kWholeRunsOrTmp,
            region.cols % kSortedRun == 0 || e.op.has(e.position_of("tmp")) || !e.op.in_library() || region.empty(),
            "the library leaves the last {} values of each row out", region.cols % kSortedRun);
}

}  // namespace

void sort_runs(Expansion& e, int64_t longest) {
  const Part region{{e.valid(kDst).rows, e.valid(kSrc).cols}, Masking::Unused};
  const int64_t padded = round_up(region.cols, kSortedRun);
  const Area src = e.area(kSrc);
  const Area indices = e.valid(kSortIndices).rows == 1 ? e.area(kSortIndices).with_pitch(0) : e.area(kSortIndices);
  const int64_t first_in_tmp = padded == region.cols ? padded : region.cols > longest ? padded - kSortedRun : 0;
  const Area tmp = e.area(kSortTmp).with_bits(src.bits).with_pitch(0).at(0, -first_in_tmp);
  require_whole_runs(e);
  e.each_row(region, [&](const Part& row) {
    const auto sort = [&](const Area& values, int64_t first, int64_t end) {
      for (int64_t col = first; col < end; col += kSortedRun) {
        // A sort may not overlap its sources at all.
        const Part run{{row.rows, std::min(end - col, kSortedRun), row.first_row, col}, Masking::Unused};
        e.vector(run, e.area(kDst).moved(8 * col).holding(8 * kSortedRun));
        e.look_at(run, {values, indices});
      }
      e.barrier();
    };
    if (first_in_tmp > 0 || padded == 0) sort(src, 0, first_in_tmp);
    if (padded == region.cols) return;
    e.copy({row.rows, row.cols - first_in_tmp, row.first_row, first_in_tmp}, tmp, src);
    e.barrier();
    e.vector({{row.rows, padded - row.cols, row.first_row, row.cols}}, tmp);
    e.barrier();
    sort(tmp, first_in_tmp, region.cols);
  });
}

void merge_blocks(Expansion& e) {
  const int64_t group = 4 * e.op.integer(2);
  const int64_t bytes = group * size_of(e.op.dtype(kSrc));
  const Rect groups{e.valid(kSrc).cols / group, 1};
  // A merge writes before it has read all of its lists.
  for (int64_t i = 0; i < groups.rows; ++i) {
    e.vector({{1, 1, i}, Masking::Unused}, e.area(kDst).with_pitch(bytes).holding(bytes));
    e.look_at({{1, 1, i}, Masking::Unused}, {e.area(kSrc).with_pitch(bytes).holding(bytes)});
  }
}

void merge_lists(Expansion& e) {
  const std::size_t tmp = e.position_of("tmp");
  if (!e.op.has(tmp)) return;
  Part merged{{1, 0}, Masking::Unused};
  for (std::size_t i = 2; i < tmp; ++i) merged.cols += e.op.has(i) ? e.valid(i).cols : 0;
  // How far a merge gets that stops at the end of one list depends on the values.
  const bool stops = e.op.attributes[0] != 0;
  if (stops) merged.cols = std::min(merged.cols, e.declared(tmp).cols);
  e.vector(merged, e.area(tmp));
  for (std::size_t i = 2; i < tmp; ++i) {
    if (e.op.has(i)) e.look_at({{1, e.valid(i).cols}, Masking::Unused}, {e.area(i)});
  }
  if (stops) e.flag(Pipe::V, Pipe::S);
  e.barrier();
  e.copy({1, e.valid(kDst).cols}, e.area(kDst), e.area(tmp));
}

void unsigned_indices(const CallForm& call) {
  require_dtype(call, kSortIndices, {DType::U32});
  require_row_major(call, kSortIndices);
}

void one_row_each(const CallForm& call) {
  for (std::size_t i = 0; i < kMaxOperands; ++i) {
    if (!std::holds_alternative<Tile>(call.operands[i])) continue;
    require_equal(call.rows(i), 1);
    require_one_type(call, i, kDst);
  }
}

}  // namespace ptosim::isa::library
