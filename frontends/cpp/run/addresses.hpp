// What a kernel's pointers point at.
#pragma once

#include <optional>
#include <vector>

#include "isa/types/operand.hpp"

namespace ptosim::cpp {

/// Where the buffers of a launch lie.
class AddressMap {
 public:
  struct Range {
    uint64_t begin;
    uint64_t bytes;
  };

  /// The ranges rise. An address up to `margin` outside one counts as a bad place in that buffer.
  AddressMap(std::vector<Range> ranges, uint64_t margin) : ranges_(std::move(ranges)), margin_(margin) {}
  /// The addresses that IR's ptrtoint gives this many buffers.
  static AddressMap spread(std::size_t buffers);

  /// Its buffer is -1 if the address lies in none, and in no on-chip memory. The offset then holds its low bits.
  isa::Pointer find(uint64_t address) const;
  uint64_t address_of(const isa::Pointer& pointer) const;

 private:
  std::vector<Range> ranges_;
  uint64_t margin_;
};

/// Of a pto::TileType.
isa::Space space_of(int tile_type);

/// A kernel's loads and stores do happen, so the bytes that they name need host memory. It holds no lasting data.
/// Throws a Fault if the host has none at these addresses.
void back_with_memory(uint64_t address, std::size_t bytes);
void release_backing();

}  // namespace ptosim::cpp
