// The loops that most of a run's arithmetic is in. They are built once for each instruction set, and every build gives
// the same bytes: each NaN that they write is the positive quiet one.
#pragma once

#include "isa/types/scalar.hpp"

namespace ptosim::isa::simd {

/// Rows whose elements lie side by side, at any alignment.
struct Source {
  const std::byte* data;
  int64_t pitch;    // In bytes. Zero repeats the first row.
  bool is_uniform;  // Each row repeats its first element. Only `combine` takes such a source.
};

/// It may be the very bytes of a source with elements of its size, but must not overlap one otherwise.
struct Target {
  std::byte* data;
  int64_t pitch;
  int64_t rows;
  int64_t cols;
};

enum class Binary : uint8_t { Add, Subtract, Multiply, Divide, Maximum, Minimum };
enum class Unary : uint8_t { Absolute, Exponential, Logarithm, Root, Reciprocal, InverseRoot };

/// How a product is added to its sum.
enum class Product : uint8_t {
  Rounded,
  Exact,    // No product of these floats needs rounding, so a fused multiply-add gives the same sum.
  Integer,  // Of 32 bits, which wrap.
};

/// Elements are f32 unless it says otherwise.
struct Loops {
  /// Maximum and Minimum pass a NaN on, and of two equal values take the second.
  void (*combine)(Binary, const Target&, const Source&, const Source&);
  /// Folds the right half of each row of `cols` onto the left until one element is left. `spare` holds half a row.
  void (*fold)(Binary, const Target&, const Source&, int64_t cols, std::byte* spare);
  /// Works in f64. A result that is rounded `to_odd` can be narrowed further as if it were rounded once.
  void (*apply)(Unary, const Target&, const Source&, bool to_odd);
  /// From f64.
  void (*shorten)(const Target&, const Source&, bool to_odd);
  /// From f16 or bf16.
  void (*widen)(DType from, const Target&, const Source&);
  /// To f16, bf16 or f32. A result that `saturates` stops at the greatest finite value.
  void (*narrow)(DType to, const Target&, const Source&, Rounding, bool saturates);
  /// Adds left x right to the sums, each of which takes its products in ascending k. Their NaNs may be any.
  void (*accumulate)(Product, const Target& sums, const Source& left, const Source& right, int64_t depth);
  /// As memcpy, for a long run that may not be in a cache.
  void (*copy)(std::byte* to, const std::byte* from, int64_t bytes, bool skips_cache);
  /// Floats in [-1, 1), each from the top 24 bits of a number of SplitMix64, the first of which has this state.
  void (*draw)(std::byte* to, int64_t count, uint64_t state);
};

extern const Loops kBaselineLoops;
extern const Loops kAvx2Loops;
extern const Loops kAvx512Loops;

}  // namespace ptosim::isa::simd
