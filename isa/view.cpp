#include "isa/view.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

namespace ptosim::isa {
namespace {

/// Neighbouring rows or columns that lie back to back in both views.
struct Run {
  int64_t dst;
  int64_t src;
  int64_t bytes;
};

/// The offset of each of `count` rows or columns in both views, one run apiece.
std::vector<Run> pair_up(const Axis& dst, int64_t dst_first, const Axis& src, int64_t src_first, int64_t count,
                         int64_t element) {
  std::vector<Run> runs(count);
  for (int64_t i = 0; i < count; ++i) {
    runs[i] = {dst.offset_bytes(dst_first + i), src.offset_bytes(src_first + i), element};
  }
  return runs;
}

std::vector<Run> joined(const std::vector<Run>& singles) {
  std::vector<Run> runs{singles.front()};
  for (auto next = singles.begin() + 1; next != singles.end(); ++next) {
    Run& last = runs.back();
    if (next->dst == last.dst + last.bytes && next->src == last.src + last.bytes) {
      last.bytes += next->bytes;
    } else {
      runs.push_back(*next);
    }
  }
  return runs;
}

/// A size known at compile time makes each copy one or two instructions; zero stands for runs of any size.
template <std::size_t Bytes>
void copy_runs(std::byte* dst, const std::byte* src, const std::vector<Run>& lines, const std::vector<Run>& runs) {
  for (const Run line : lines) {
    for (const Run& run : runs) {
      std::memcpy(dst + (line.dst + run.dst), src + (line.src + run.src), Bytes != 0 ? Bytes : run.bytes);
    }
  }
}

void copy_disjoint(const View& dst, const View& src) {
  const Region& to = dst.region;
  const Region& from = src.region;
  const int64_t element = size_of(to.dtype);
  const auto rows = pair_up(to.row_axis, to.rect.first_row, from.row_axis, from.rect.first_row, dst.rows(), element);
  const auto cols = pair_up(to.col_axis, to.rect.first_col, from.col_axis, from.rect.first_col, dst.cols(), element);
  const std::vector<Run> along_rows = joined(cols);
  const std::vector<Run> along_cols = joined(rows);
  const bool by_rows = rows.size() * along_rows.size() <= cols.size() * along_cols.size();
  const std::vector<Run>& lines = by_rows ? rows : cols;
  const std::vector<Run>& runs = by_rows ? along_rows : along_cols;

  std::byte* target = dst.memory + to.base_bytes;
  const std::byte* source = src.memory + from.base_bytes;
  const bool uniform = std::ranges::all_of(runs, [&](const Run& run) { return run.bytes == runs.front().bytes; });
  switch (uniform ? runs.front().bytes : 0) {
    case 1: return copy_runs<1>(target, source, lines, runs);
    case 2: return copy_runs<2>(target, source, lines, runs);
    case 4: return copy_runs<4>(target, source, lines, runs);
    case kBlockBytes: return copy_runs<kBlockBytes>(target, source, lines, runs);
    default: return copy_runs<0>(target, source, lines, runs);
  }
}

}  // namespace

void copy(const View& dst, const View& src) {
  if (dst.region.rect.empty()) return;
  if (dst.memory != src.memory) return copy_disjoint(dst, src);
  copy_disjoint(dst, *Staged(src));
}

Staged::Staged(const View& source) : Staged(source.dtype(), source.rows(), source.cols()) {
  if (!source.empty()) copy_disjoint(view_, source);
}

View View::transposed() const {
  const Rect& rect = region.rect;
  return {memory,
          {dtype(),
           region.base_bytes,
           region.col_axis,
           region.row_axis,
           {rect.cols, rect.rows, rect.first_col, rect.first_row}}};
}

View View::every_col(int64_t first, int64_t step, int64_t count) const {
  View result = *this;
  result.region.base_bytes += region.col_axis.offset_bytes(region.rect.first_col + first);
  result.region.col_axis = Axis();
  result.region.col_axis.add(count, step * region.col_axis.digit(0).stride_bytes);
  result.region.rect.first_col = 0;
  result.region.rect.cols = count;
  return result;
}

void spoil(const View& dst, std::byte garbage) { fill(dst, {dst.dtype(), repeated(garbage)}); }

void fill(const View& dst, Scalar value) {
  const int64_t element = size_of(dst.dtype());
  std::vector<std::byte> row(dst.cols() * element);
  for (int64_t col = 0; col < dst.cols(); ++col) value.store(&row[col * element]);
  View repeated = View::dense(row.data(), dst.dtype(), dst.rows(), dst.cols());
  repeated.region.row_axis = Axis();
  copy(dst, repeated);
}

}  // namespace ptosim::isa
