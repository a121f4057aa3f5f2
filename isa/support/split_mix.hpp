// SplitMix64: the n-th random number of a stream is split_mix(start + n * kSplitMixStep), so any can be made alone.
#pragma once

#include <cstdint>
#include <type_traits>

namespace ptosim::isa {

inline constexpr uint64_t kSplitMixStep = 0x9E3779B97F4A7C15;

/// Scrambles a uint64_t, or a vector of them. It is static because the SIMD loops are built once for each instruction
/// set, and those builds must share no code.
template <typename Number>
static constexpr Number split_mix(Number x) {
  static_assert(!std::is_arithmetic_v<Number> || std::is_same_v<Number, uint64_t>);
  x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9;
  x = (x ^ (x >> 27)) * 0x94D049BB133111EB;
  return x ^ (x >> 31);
}

}  // namespace ptosim::isa
