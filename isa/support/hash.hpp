// A hash function for small tables whose size is a power of two.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ptosim::isa {

/// Returns the key's slot in a table of 2^bits slots. Keys that are multiples of a power of two spread well.
constexpr std::size_t slot_of_hash(uint64_t key, int bits) {
  constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
  return (key ^ key >> 29) * kGoldenRatio >> (64 - bits);
}

}  // namespace ptosim::isa
