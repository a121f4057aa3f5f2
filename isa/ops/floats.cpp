#include "isa/ops/floats.hpp"

#include <algorithm>

namespace ptosim::isa {
namespace {

using simd::loops;

constexpr int64_t kFloatBytes = sizeof(float);

int64_t pitch_for(int64_t cols) {
  // Rows that are a multiple of this many columns apart would crowd into a few sets of the host's cache.
  constexpr int64_t kCrowdedCols = 128;
  constexpr int64_t kLineCols = 16;
  return (cols % kCrowdedCols == 0 ? cols + kLineCols : cols) * kFloatBytes;
}

/// Whether the elements of each row are contiguous, and the rows are evenly spaced.
bool lies_in_rows(const View& view) {
  const Region& region = view.region;
  const int64_t element = size_of(view.dtype());
  return region.row_axis.digit_count() == 1 && region.col_axis.digit_count() == 1 &&
         (view.cols() == 1 || region.col_axis.digit(0).stride_bytes == element) &&
         (view.rows() == 1 || region.row_axis.digit(0).stride_bytes >= view.cols() * element);
}

/// Returns the view's rows in place. The view must satisfy lies_in_rows.
simd::Target rows_of(const View& view) {
  const Region& region = view.region;
  const int64_t pitch = region.row_axis.digit(0).stride_bytes;
  const int64_t offset = region.rect.first_row * pitch + region.rect.first_col * region.col_axis.digit(0).stride_bytes;
  return {view.memory + (region.base_bytes + offset), pitch, view.rows(), view.cols()};
}

const std::byte* end_of(const simd::Target& rows) {
  return rows.data + (rows.rows - 1) * rows.pitch + rows.cols * kFloatBytes;
}

/// Returns the part of a view that its strides of zero repeat, as the operands of a machine instruction may have them.
View without_repeats(View view) {
  Region& region = view.region;
  if (region.row_axis.digit_count() == 1 && region.row_axis.digit(0).stride_bytes == 0) region.rect.rows = 1;
  if (region.col_axis.digit_count() == 2 && region.col_axis.digit(1).stride_bytes == 0)
    region.rect.cols = std::min(region.rect.cols, region.col_axis.digit(0).radix);
  return view;
}

/// A source operand as rows of f32, widened or repeated as needed for a result with a given number of columns.
class Floats {
 public:
  explicit Floats(float value)
      : value_(value), rows_{reinterpret_cast<std::byte*>(&value_), 0, 1, 1}, is_uniform_(true) {}
  Floats(const View& view, int64_t cols) : is_uniform_(view.cols() == 1 && cols > 1) {
    const bool is_block = view.cols() > 1 && view.cols() < cols;
    if (view.dtype() == DType::F32 && !is_block && lies_in_rows(view)) {
      rows_ = rows_of(view);
    } else {
      stage(without_repeats(view), is_block ? cols : view.cols());
    }
  }
  Floats(const Floats&) = delete;
  Floats& operator=(const Floats&) = delete;

  simd::Source operator*() const { return {rows_.data, rows_.rows == 1 ? 0 : rows_.pitch, is_uniform_}; }

  /// Whether writing the target element by element could change this source before it is read.
  bool is_spoilt_by(const simd::Target& target) const {
    if (end_of(rows_) <= target.data || end_of(target) <= rows_.data) return false;
    return rows_.data != target.data || rows_.pitch != target.pitch || rows_.rows != target.rows ||
           rows_.cols != target.cols;
  }

 private:
  [[gnu::noinline]] void stage(const View& view, int64_t cols) {
    rows_ = staged_.emplace(view.rows(), cols).target();
    widen_into({rows_.data, rows_.pitch, rows_.rows, view.cols()}, view);
    for (int64_t done = view.cols(); done < cols; done *= 2) {
      for (std::byte* row = rows_.data; row != rows_.data + rows_.rows * rows_.pitch; row += rows_.pitch)
        std::copy_n(row, std::min(done, cols - done) * kFloatBytes, row + done * kFloatBytes);
    }
  }

  float value_ = 0;
  simd::Target rows_{};
  bool is_uniform_;
  std::optional<FloatRows> staged_;
};

/// Lets `compute` write rows of f32, which are dst itself wherever that is safe.
template <typename Compute, typename... Sources>
void produce(const View& dst, Compute compute, const Sources&... sources) {
  if (dst.dtype() == DType::F32 && lies_in_rows(dst)) {
    const simd::Target rows = rows_of(dst);
    if (!(sources.is_spoilt_by(rows) || ...)) return compute(rows);
  }
  const FloatRows results(dst.rows(), dst.cols());
  compute(results.target());
  narrow_into(dst, results.source());
}

void combine_into(const View& dst, simd::Binary binary, const Floats& a, const Floats& b) {
  const auto compute = [&](const simd::Target& target) { loops().combine(binary, target, *a, *b); };
  produce(dst, compute, a, b);
}

}  // namespace

FloatRows::FloatRows(int64_t rows, int64_t cols)
    : bytes_(rows * pitch_for(cols)), target_{bytes_.data(), pitch_for(cols), rows, cols} {}

View view_of(const simd::Target& rows, DType dtype) {
  View view = View::dense(rows.data, dtype, rows.rows, rows.cols);
  view.region.row_axis = Axis();
  view.region.row_axis.add(rows.rows, rows.pitch);
  return view;
}

void widen_into(const simd::Target& rows, const View& view) {
  if (view.empty()) return;
  if (view.dtype() == DType::F32) return copy(view_of(rows, DType::F32), view);
  if (!lies_in_rows(view)) return widen_into(rows, *TempMatrix(view));
  const simd::Target narrow = rows_of(view);
  loops().widen(view.dtype(), rows, {narrow.data, narrow.pitch});
}

void narrow_into(const View& view, const simd::Source& rows, Rounding rounding, bool saturates) {
  if (view.empty()) return;
  if (lies_in_rows(view)) return loops().narrow(view.dtype(), rows_of(view), rows, rounding, saturates);
  const TempMatrix results(view.dtype(), view.rows(), view.cols(), TempMatrix::kUndefined);
  narrow_into(*results, rows, rounding, saturates);
  copy(view, *results);
}

void combine_floats(const Call& call, simd::Binary binary) {
  const View& dst = call.views[kDst];
  const auto operand = [&](std::size_t i) {
    if (call.given_scalars[i]) return Floats(static_cast<float>(call.scalar(i).as(dst.dtype()).real()));
    return Floats(call.views[i], dst.cols());
  };
  combine_into(dst, loop_on(call.arch, binary), operand(1), operand(2));
}

void combine_floats(const View& dst, simd::Binary binary, const View& a, const View& b) {
  combine_into(dst, binary, Floats(a, dst.cols()), Floats(b, dst.cols()));
}

void combine_floats(const View& dst, simd::Binary binary, const View& a, float b) {
  combine_into(dst, binary, Floats(a, dst.cols()), Floats(b));
}

void apply_to_floats(const View& dst, simd::Unary unary, const View& src) {
  const Floats values(src, src.cols());
  const bool to_odd = dst.dtype() != DType::F32;
  const auto compute = [&](const simd::Target& target) { loops().apply(unary, target, *values, to_odd); };
  produce(dst, compute, values);
}

void convert_floats(const View& dst, const View& src, Rounding rounding, bool saturates) {
  const FloatRows values(src.rows(), src.cols());
  widen_into(values.target(), src);
  narrow_into(dst, values.source(), rounding, saturates);
}

void fold_floats(const View& dst, simd::Binary binary, const View& src) {
  const Floats values(src, src.cols());
  const RecycledBytes spare(ceil_div(src.cols(), 2) * kFloatBytes);
  const auto compute = [&](const simd::Target& target) {
    loops().fold(binary, target, *values, src.cols(), spare.data());
  };
  produce(dst, compute, values);
}

}  // namespace ptosim::isa
