// The GM of a host program's device.
#pragma once

#include <map>
#include <memory>
#include <span>

#include "frontends/cpp/run/addresses.hpp"
#include "sim/api/buffer.hpp"

namespace ptosim::host {

/// The allocations that a host program has made on the device. As on a board, the host cannot dereference their
/// addresses.
class DeviceMemory {
 public:
  /// Returns the device address of a new allocation, or zero if there is no room. The bytes start as zeros.
  uint64_t allocate(std::size_t bytes);
  bool release(uint64_t address);
  std::size_t allocated_bytes() const;
  bool is_device_address(uint64_t address) const { return address >= kFirstAddress && address < kLastAddress; }
  /// Returns the host memory behind a device address. Null unless all the bytes lie in one allocation.
  std::byte* find(uint64_t address, std::size_t bytes) const;

  // For a launch, each allocation is a buffer, in the order of their addresses.
  cpp::AddressMap addresses() const;
  std::vector<sim::Buffer> buffers(const std::map<int, std::string>& names) const;
  void write_back(std::vector<sim::Buffer>& buffers);

 private:
  struct Allocation {
    std::shared_ptr<std::byte> data;
    std::size_t bytes;
    int64_t number;
  };

  /// Device addresses lie below those at which Linux puts a program, its heap and its libraries.
  static constexpr uint64_t kFirstAddress = uint64_t{1} << 45;
  static constexpr uint64_t kLastAddress = uint64_t{1} << 46;
  static constexpr uint64_t kGapBytes = uint64_t{1} << 28;

  std::map<uint64_t, Allocation> allocations_;
  uint64_t next_ = kFirstAddress;
  int64_t count_ = 0;
};

}  // namespace ptosim::host
