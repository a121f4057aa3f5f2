// The order in which a row is folded into one value, for the float loops and the integer ops alike.
#pragma once

#include <cstdint>

namespace ptosim::isa::simd {

/// One step of a fold, which lays the right half of a row onto the left: element i is combined with element right + i,
/// for each i below `count`. The first `right` elements are left over, so the middle one of an odd row is unchanged.
struct FoldStep {
  int64_t count;
  int64_t right;
};

/// Returns the step for a row of this width. Steps are taken until one element is left. Unlike Eigen's reductions, this
/// order is the same on every host, and like the hardware's it is a tree.
///
/// The function is static for the reason given in isa/simd/vectors.hpp.
static inline FoldStep fold_step(int64_t width) { return {width / 2, width - width / 2}; }

}  // namespace ptosim::isa::simd
