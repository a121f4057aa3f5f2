#include "isa/ops/floats.hpp"

#include <algorithm>

namespace ptosim::isa {
namespace {

using simd::loops;

constexpr int64_t kFloatBytes = sizeof(float);

/// Absent unless the elements of a row are neighbours, and the rows follow each other at one distance.
std::optional<simd::Target> rows_of(const View& view) {
  const Region& region = view.region;
  if (region.row_axis.digit_count() > 1 || region.col_axis.digit_count() > 1) return std::nullopt;
  const int64_t element = size_of(view.dtype());
  const int64_t pitch = region.row_axis.digit(0).stride_bytes;
  if (view.cols() > 1 && region.col_axis.digit(0).stride_bytes != element) return std::nullopt;
  if (view.rows() > 1 && pitch < view.cols() * element) return std::nullopt;
  return simd::Target{view.at(0, 0), pitch, view.rows(), view.cols()};
}

const std::byte* end_of(const simd::Target& rows) {
  return rows.data + (rows.rows - 1) * rows.pitch + rows.cols * kFloatBytes;
}

/// A source, read for a result of some shape.
class Floats {
 public:
  explicit Floats(float value) : value_(value), source_{reinterpret_cast<const std::byte*>(&value_), 0, true} {}
  Floats(const View& view, int64_t cols) {
    const bool is_block = view.cols() > 1 && view.cols() < cols;
    if (view.dtype() == DType::F32 && !is_block) in_place_ = rows_of(view);
    if (!in_place_) stage(view, is_block ? cols : view.cols());
    const simd::Target& rows = in_place_ ? *in_place_ : staged_.target();
    source_ = {rows.data, rows.rows == 1 ? 0 : rows.pitch, rows.cols < cols};
  }
  Floats(const Floats&) = delete;
  Floats& operator=(const Floats&) = delete;

  const simd::Source& operator*() const { return source_; }

  /// Whether writing the target element by element could change this before it is read.
  bool is_spoilt_by(const simd::Target& target) const {
    if (!in_place_ || end_of(*in_place_) <= target.data || end_of(target) <= in_place_->data) return false;
    return in_place_->data != target.data || in_place_->pitch != target.pitch || in_place_->rows != target.rows ||
           in_place_->cols != target.cols;
  }

 private:
  void stage(const View& view, int64_t cols) {
    staged_ = FloatRows(view.rows(), cols);
    const auto [data, pitch, rows, all_cols] = staged_.target();
    widen_into({data, pitch, rows, view.cols()}, view);
    for (int64_t done = view.cols(); done < cols; done *= 2) {
      for (std::byte* row = data; row != data + rows * pitch; row += pitch)
        std::copy_n(row, std::min(done, cols - done) * kFloatBytes, row + done * kFloatBytes);
    }
  }

  float value_ = 0;
  std::optional<simd::Target> in_place_;
  FloatRows staged_;
  simd::Source source_{};
};

/// Lets `compute` write rows of f32, which are dst itself wherever that is safe.
template <typename Compute, typename... Sources>
void produce(const View& dst, Compute compute, const Sources&... sources) {
  const std::optional<simd::Target> rows = dst.dtype() == DType::F32 ? rows_of(dst) : std::nullopt;
  if (rows && !(sources.is_spoilt_by(*rows) || ...)) return compute(*rows);
  const FloatRows results(dst.rows(), dst.cols());
  compute(results.target());
  narrow_into(dst, results.source());
}

void combine_into(const View& dst, simd::Binary binary, const Floats& a, const Floats& b) {
  const auto compute = [&](const simd::Target& target) { loops().combine(binary, target, *a, *b); };
  produce(dst, compute, a, b);
}

}  // namespace

FloatRows::FloatRows(int64_t rows, int64_t cols) {
  // Rows that are a multiple of this apart would crowd into a few sets of the cache.
  constexpr int64_t kCrowdedCols = 128;
  constexpr int64_t kLineCols = 16;
  const int64_t pitch = (cols % kCrowdedCols == 0 ? cols + kLineCols : cols) * kFloatBytes;
  bytes_ = RecycledBytes(rows * pitch);
  target_ = {bytes_.data(), pitch, rows, cols};
}

View view_of(const simd::Target& rows, DType dtype) {
  View view = View::dense(rows.data, dtype, rows.rows, rows.cols);
  view.region.row_axis = Axis();
  view.region.row_axis.add(rows.rows, rows.pitch);
  return view;
}

void widen_into(const simd::Target& rows, const View& view) {
  if (view.empty()) return;
  if (view.dtype() == DType::F32) return copy(view_of(rows, DType::F32), view);
  if (const std::optional<simd::Target> narrow = rows_of(view))
    return loops().widen(view.dtype(), rows, {narrow->data, narrow->pitch});
  widen_into(rows, *Staged(view));
}

void narrow_into(const View& view, const simd::Source& rows, Rounding rounding, bool saturates) {
  if (view.empty()) return;
  if (const std::optional<simd::Target> target = rows_of(view))
    return loops().narrow(view.dtype(), *target, rows, rounding, saturates);
  const Staged results(view.dtype(), view.rows(), view.cols(), Staged::kUndefined);
  narrow_into(*results, rows, rounding, saturates);
  copy(view, *results);
}

void combine_floats(const Call& call, simd::Binary binary) {
  const View& dst = call.views[kDst];
  const auto operand = [&](std::size_t i) {
    if (call.given_scalars[i]) return Floats(static_cast<float>(call.scalar(i).as(dst.dtype()).real()));
    return Floats(call.views[i], dst.cols());
  };
  combine_into(dst, binary, operand(1), operand(2));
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
