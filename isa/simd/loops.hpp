// The vector loops that do most of a run's arithmetic. They are built once for each of the host's instruction sets, and
// every build gives the same bytes: each NaN that they write is the canonical NaN, which is positive and quiet.
#pragma once

#include "isa/types/scalar.hpp"

namespace ptosim::isa::simd {

/// The input of a loop: rows whose elements lie side by side, at any alignment.
struct Source {
  const std::byte* data;
  int64_t pitch;    // In bytes. Zero repeats the first row.
  bool is_uniform;  // Each row repeats its first element. Only `combine` takes such a source.
};

/// The output of a loop, which also gives its shape. It may be exactly the bytes of a source whose elements have the
/// same size, but must not overlap a source in any other way.
struct Target {
  std::byte* data;
  int64_t pitch;
  int64_t rows;
  int64_t cols;
};

/// An element-wise function of two floats.
enum class Binary : uint8_t { Add, Subtract, Multiply, Divide, Maximum, Minimum, SignedMaximum, SignedMinimum };
/// An element-wise function of one float.
enum class Unary : uint8_t { Absolute, Exponential, Logarithm, Root, Reciprocal, InverseRoot };

/// How a product is added to its sum.
enum class Product : uint8_t {
  Rounded,  // The product is rounded before it is added.
  Exact,    // No product of these floats needs rounding, so a fused multiply-add gives the same sum.
  Integer,  // The elements are 32-bit integers, which wrap.
};

/// The loops of one build. Elements are f32 unless a loop's comment says otherwise.
struct Loops {
  /// Combines two sources element by element. Maximum and Minimum pass a NaN on, and take the second of equal values.
  /// Their Signed forms take +0 for greater than -0.
  void (*combine)(Binary, const Target&, const Source&, const Source&);
  /// Folds each row of `cols` elements into one, in the order of fold_step. `spare` has room for half a row.
  void (*fold)(Binary, const Target&, const Source&, int64_t cols, std::byte* spare);
  /// Writes the sum of each of `count` pairs of neighbours.
  void (*add_pairs)(std::byte* to, const std::byte* from, int64_t count);
  /// Applies a function to each element, working in f64. A result that is rounded `to_odd` can be narrowed further as
  /// if it were rounded once.
  void (*apply)(Unary, const Target&, const Source&, bool to_odd);
  /// Converts f64 to f32.
  void (*shorten)(const Target&, const Source&, bool to_odd);
  /// Converts f16 or bf16 to f32.
  void (*widen)(DType from, const Target&, const Source&);
  /// Converts f32 to f16, bf16 or f32. A result that `saturates` stops at the greatest finite value.
  void (*narrow)(DType to, const Target&, const Source&, Rounding, bool saturates);
  /// Adds left x right to the sums, each of which takes its products in ascending k. A NaN in the sums need not be
  /// canonical.
  void (*accumulate)(Product, const Target& sums, const Source& left, const Source& right, int64_t depth);
  /// Copies as memcpy does, but is tuned for a long run that may not be in a cache.
  void (*copy)(std::byte* to, const std::byte* from, int64_t bytes, bool skips_cache);
  /// Writes random floats in [-1, 1). Each is made from the top 24 bits of one SplitMix64 number, starting at `state`.
  void (*draw)(std::byte* to, int64_t count, uint64_t state);
};

extern const Loops kBaselineLoops;
extern const Loops kAvx2Loops;
extern const Loops kAvx512Loops;

}  // namespace ptosim::isa::simd
