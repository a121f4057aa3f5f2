// Variable-length integers. Each byte holds seven bits, lowest first, and its top bit says that more bytes follow.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ptosim::sim {

inline constexpr std::size_t kMaxVarintBytes = 10;

inline void put_varint(std::byte*& to, uint64_t number) {
  for (; number >= 0x80; number >>= 7) *to++ = static_cast<std::byte>(number | 0x80);
  *to++ = static_cast<std::byte>(number);
}

inline uint64_t take_varint(const std::byte*& from) {
  uint64_t number = 0;
  for (int shift = 0;; shift += 7) {
    const auto byte = std::to_integer<uint64_t>(*from++);
    number |= (byte & 0x7F) << shift;
    if (byte < 0x80) return number;
  }
}

}  // namespace ptosim::sim
