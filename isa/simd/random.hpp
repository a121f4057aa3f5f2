// The vector loop that fills a buffer with random floats.
#pragma once

#include "isa/simd/vectors.hpp"
#include "isa/support/split_mix.hpp"

namespace ptosim::isa::simd {

static void draw(std::byte* to, int64_t count, uint64_t state) {
  constexpr int kCount = kLanes / 2;
  Longs states;
  for (int lane = 0; lane < kCount; ++lane) states[lane] = state + lane * kSplitMixStep;
  const auto next = [&] {
    const FewInts top_bits = __builtin_convertvector(split_mix(states) >> 40, FewInts);
    states += kCount * kSplitMixStep;
    return __builtin_convertvector(top_bits, FewFloats) * 0x1p-23F - 1;
  };
  for (; count >= kCount; count -= kCount, to += sizeof(FewFloats)) store(to, next());
  const FewFloats rest = next();
  if (count > 0) __builtin_memcpy(to, &rest, count * kFloatBytes);
}

}  // namespace ptosim::isa::simd
