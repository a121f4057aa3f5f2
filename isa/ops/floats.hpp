// Operands of f32, f16 and bf16 as the rows of f32 that the vector loops take. Rows of f32 are used where they lie.
#pragma once

#include "isa/op.hpp"
#include "isa/simd/paths.hpp"

namespace ptosim::isa {

constexpr bool has_loops(DType dtype) { return dtype == DType::F32 || dtype == DType::F16 || dtype == DType::BF16; }

/// Rows of four-byte elements in memory of their own.
class FloatRows {
 public:
  FloatRows(int64_t rows, int64_t cols);

  const simd::Target& target() const { return target_; }
  simd::Source source() const { return {target_.data, target_.pitch}; }

 private:
  RecycledBytes bytes_;
  simd::Target target_{};
};

View view_of(const simd::Target& rows, DType dtype);

void widen_into(const simd::Target& rows, const View& view);
void narrow_into(const View& view, const simd::Source& rows, Rounding rounding = Rounding::NearestEven,
                 bool saturates = false);

// In these, a source may overlap dst. One with a single row, or with fewer columns, repeats to fill dst's shape.

/// Computes dst from operands 1 and 2, either of which may be a scalar.
void combine_floats(const Call& call, simd::Binary binary);
void combine_floats(const View& dst, simd::Binary binary, const View& a, const View& b);
void combine_floats(const View& dst, simd::Binary binary, const View& a, float b);
/// It works in f64, and rounds once.
void apply_to_floats(const View& dst, simd::Unary unary, const View& src);
void convert_floats(const View& dst, const View& src, Rounding rounding = Rounding::NearestEven,
                    bool saturates = false);
/// Each row of src becomes one element.
void fold_floats(const View& dst, simd::Binary binary, const View& src);

}  // namespace ptosim::isa
