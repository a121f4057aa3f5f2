// Translates between the pointers of a compiled kernel and places in GM or in an on-chip memory.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "isa/types/operand.hpp"

namespace ptosim::cpp {

/// The addresses at which a kernel sees the buffers of its launch.
class AddressMap {
 public:
  /// The addresses of one buffer.
  struct Range {
    uint64_t begin;
    uint64_t bytes;
  };

  /// The ranges must be in ascending order. An address up to `margin` bytes outside a range counts as an out-of-bounds
  /// offset in that buffer. `on_outside` sees each GM address that lies in no range, and may throw.
  AddressMap(std::vector<Range> ranges, uint64_t margin, std::function<void(uint64_t)> on_outside = {})
      : ranges_(std::move(ranges)), margin_(margin), on_outside_(std::move(on_outside)) {}
  /// Returns a map of this many buffers, at the addresses that IR's ptrtoint gives them.
  static AddressMap spread(std::size_t buffers);

  /// Returns the place that an address names. If that is in no buffer and in no on-chip memory, the result's buffer is
  /// -1 and its offset holds the low bits of the address.
  isa::Pointer find(uint64_t address) const;
  uint64_t address_of(const isa::Pointer& pointer) const;

 private:
  std::vector<Range> ranges_;
  uint64_t margin_;
  std::function<void(uint64_t)> on_outside_;
};

/// Returns the memory that a pto::TileType names.
isa::Space space_of(int tile_type);

/// Maps host memory at these addresses, since the host really executes a kernel's loads and stores. That memory holds
/// no lasting data. Throws a Fault if the host cannot map it there.
void back_with_memory(uint64_t address, std::size_t bytes);
/// Unmaps all the memory that back_with_memory has mapped.
void release_backing();

}  // namespace ptosim::cpp
