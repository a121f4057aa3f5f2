// The order in which a row is folded into one value, for the float loops and the integer ops alike.
#pragma once

#include <cstdint>

namespace ptosim::isa::simd {

/// Folds the right half of a row onto the left until one element is left. Each `step(count, right)` must combine
/// element i with element right + i into element i, for each i below `count`. Where the width is odd, `right` is
/// count + 1, and the element in the middle passes to the next step unchanged.
///
/// Unlike Eigen's reductions, this order is the same on every host, and like the hardware's it is a tree. The function
/// is static for the reason given in isa/simd/vectors.hpp.
template <typename Step>
[[gnu::always_inline]] static inline void for_each_fold_step(int64_t width, Step step) {
  for (; width > 1; width -= width / 2) step(width / 2, width - width / 2);
}

}  // namespace ptosim::isa::simd
