// The GM of a host program's device.
#pragma once

#include <map>
#include <set>

#include "frontends/host/pending_accesses.hpp"
#include "sim/api/allocation.hpp"

namespace ptosim::host {

/// One allocation on the device, or the storage of one tensor.
struct Block {
  uint64_t address = 0;
  std::string name;  // Such as "allocation 3", for a finding that has no parameter to name it after.
  sim::Allocation bytes;
  PendingAccesses pending;
  /// For a tensor, the stream that it was made on, and the lanes of the streams that record_stream() has named.
  std::optional<void*> stream;
  std::set<std::size_t> recorded_lanes;
};

/// The allocations that a host program has made on the device. As on a board, the host cannot dereference their
/// addresses.
class DeviceMemory {
 public:
  /// An address this near to a block counts as an overrun of that block.
  static constexpr uint64_t kMarginBytes = uint64_t{1} << 27;

  static bool is_device_address(uint64_t address) { return address >= kFirstAddress && address < kLastAddress; }

  /// Returns a new block of unwritten bytes, or null if there is no room. `kind` is the start of its name.
  Block* allocate(std::size_t bytes, std::size_t padded_bytes, std::byte fill, std::string_view kind);
  void release(const Block& block);
  std::size_t allocated_bytes() const { return allocated_bytes_; }
  std::map<uint64_t, Block>& blocks() { return blocks_; }

  /// Returns the block that holds all of these bytes, or null.
  Block* find(uint64_t address, std::size_t bytes);
  /// Returns the block that an address is in, or else one that it is near to, or null.
  Block* find_near(uint64_t address);

 private:
  /// Device addresses lie below those at which Linux puts a program, its heap and its libraries.
  static constexpr uint64_t kFirstAddress = uint64_t{1} << 45;
  static constexpr uint64_t kLastAddress = uint64_t{1} << 46;

  std::optional<uint64_t> find_room(uint64_t bytes, uint64_t gap) const;

  std::map<uint64_t, Block> blocks_;
  uint64_t next_ = kFirstAddress;
  std::size_t allocated_bytes_ = 0;
  int64_t count_ = 0;
};

}  // namespace ptosim::host
