// Folds some lanes of a vector into one value, as A5's reductions do. VPTO and VMI share these.
#pragma once

#include "isa/scope/types.hpp"
#include "isa/types/scalar.hpp"

namespace ptosim::isa::scope {

/// Some neighbouring lanes of a vector of integers, f16, bf16 or f32. Only those that the mask has take part.
struct LaneRange {
  DType dtype;
  const std::byte* values;  // Lane 0.
  const Mask& mask;
  int64_t first;
  int64_t count;
};

/// Adds neighbours in pairs until one value is left, and rounds each sum of floats to their type. A sum of integers is
/// given as an i64.
Scalar sum_of(const LaneRange& lanes);

/// The greatest or the least value of some lanes, and the first lane that has it.
struct Extreme {
  Scalar value;
  int64_t lane = 0;
};

/// A NaN beats every number, and +0 is greater than -0. With no active lane, the value is the type's least or greatest.
Extreme extreme_of(const LaneRange& lanes, bool is_maximum);

/// Adds to each of `count` 16-bit bins, from the one for `first_value` on, the number of 8-bit lanes that equal its
/// value or, if `is_cumulative`, that are no greater.
void count_into_bins(std::byte* bins, int64_t first_value, int64_t count, const LaneRange& lanes, bool is_cumulative);

}  // namespace ptosim::isa::scope
