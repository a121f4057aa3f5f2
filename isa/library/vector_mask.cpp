#include "isa/library/vector_mask.hpp"

#include <algorithm>
#include <bit>

#include "isa/support/fault.hpp"

namespace ptosim::isa::library {
namespace {

void require_gapless_lanes(bool is_gapless) {
  if (!is_gapless) throw lacks("its forms with gaps between the lanes");
}

}  // namespace

StridedRange counted_run(const VectorMask& mask, DType dtype, int64_t block_stride, int64_t repeat_stride) {
  require_gapless_lanes(block_stride == 1 && repeat_stride == kRepeatBytes / kBlockBytes);
  return {.run = static_cast<int64_t>(mask.low & UINT32_MAX) * size_of(dtype), .count = 1};
}

int64_t masked_bytes(const VectorMask& mask, DType dtype, int64_t block_stride) {
  const int64_t leading_lanes = std::countr_one(mask.low) + (~mask.low == 0 ? std::countr_one(mask.high) : 0);
  require_gapless_lanes(block_stride == 1 && leading_lanes == std::popcount(mask.low) + std::popcount(mask.high));
  return std::min(leading_lanes * size_of(dtype), kRepeatBytes);
}

}  // namespace ptosim::isa::library
