#pragma once

#include "isa/simd/vectors.hpp"
#include "isa/split_mix.hpp"

namespace ptosim::isa::simd {

static void draw(std::byte* to, int64_t count, uint64_t state) {
  Longs states;
  for (int lane = 0; lane < kLanes / 2; ++lane) states[lane] = state + lane * kSplitMixStep;
  const auto next = [&] {
    const Longs numbers = split_mix(states);
    states += kLanes / 2 * kSplitMixStep;
    return __builtin_bit_cast(Words, numbers);
  };
  const auto floats = [&] {
    const Words first = next();
    const Words second = next();
#if defined(__AVX512F__)
    const Words high =
        __builtin_shufflevector(first, second, 1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31);
#elif defined(__AVX2__)
    const Words high = __builtin_shufflevector(first, second, 1, 3, 5, 7, 9, 11, 13, 15);
#else
    const Words high = __builtin_shufflevector(first, second, 1, 3, 5, 7);
#endif
    return __builtin_convertvector(__builtin_bit_cast(Ints, high >> 8), Floats) * 0x1p-23F - 1;
  };
  for (; count >= kLanes; count -= kLanes, to += kVectorBytes) store(to, floats());
  const Floats rest = floats();
  if (count > 0) __builtin_memcpy(to, &rest, count * kFloatBytes);
}

}  // namespace ptosim::isa::simd
