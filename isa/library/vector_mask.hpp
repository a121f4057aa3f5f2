// The bytes that a raw vector instruction works on, under the core's vector mask.
// ptosim models only lanes with no gaps between them, and these functions throw a Fault for any others.
#pragma once

#include "isa/registers.hpp"
#include "isa/types/footprint.hpp"

namespace ptosim::isa::library {

/// Returns the one run that an instruction covers while the mask is a count. The strides count 32-byte blocks.
StridedRange counted_run(const VectorMask& mask, DType dtype, int64_t block_stride, int64_t repeat_stride);

/// Returns how many bytes of each repeat an instruction covers while the mask has a bit for each lane.
int64_t masked_bytes(const VectorMask& mask, DType dtype, int64_t block_stride);

/// Returns that many bytes of each repeat, for repeats that start `repeat_stride` 32-byte blocks apart.
constexpr StridedRange repeated_runs(int64_t bytes, int64_t repeats, int64_t repeat_stride) {
  return {.run = bytes, .count = repeats, .stride = repeat_stride * kBlockBytes};
}

}  // namespace ptosim::isa::library
