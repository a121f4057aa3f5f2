// Runs the SIMD loops on operands of f32, f16 and bf16. The loops take rows of f32, so other operands are converted,
// and rows that are already f32 are used in place.
#pragma once

#include "isa/op.hpp"
#include "isa/simd/paths.hpp"

namespace ptosim::isa {

/// Whether the SIMD loops can work on this element type.
constexpr bool has_simd_loops(DType dtype) {
  return dtype == DType::F32 || dtype == DType::F16 || dtype == DType::BF16;
}

/// Returns the loop with which a vector unit computes a function. A5's takes +0 for greater than -0.
constexpr simd::Binary loop_on(Arch arch, simd::Binary binary) {
  using enum simd::Binary;
  return arch == Arch::A3 ? binary : binary == Maximum ? SignedMaximum : binary == Minimum ? SignedMinimum : binary;
}

/// A temporary matrix of four-byte elements that owns its memory.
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

// In the functions below, a source may overlap dst. A source with a single row, or with fewer columns than dst, repeats
// to fill dst's shape.

/// Computes dst from operands 1 and 2, either of which may be a scalar.
void combine_floats(const Call& call, simd::Binary binary);
void combine_floats(const View& dst, simd::Binary binary, const View& a, const View& b);
void combine_floats(const View& dst, simd::Binary binary, const View& a, float b);
/// Applies a function to each element. It works in f64, and rounds once.
void apply_to_floats(const View& dst, simd::Unary unary, const View& src);
void convert_floats(const View& dst, const View& src, Rounding rounding = Rounding::NearestEven,
                    bool saturates = false);
/// Reduces each row of src to one element of dst.
void fold_floats(const View& dst, simd::Binary binary, const View& src);

}  // namespace ptosim::isa
