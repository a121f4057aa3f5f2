// What a host program has allocated on the device. As on a board, the host cannot follow these addresses.
#pragma once

#include <map>
#include <memory>
#include <span>

#include "frontends/cpp/run/addresses.hpp"
#include "sim/api/buffer.hpp"

namespace ptosim::host {

class DeviceMemory {
 public:
  /// Zero if there is no room. The bytes start as zeros.
  uint64_t allocate(std::size_t bytes);
  bool release(uint64_t address);
  std::size_t allocated_bytes() const;
  bool is_device_address(uint64_t address) const { return address >= kFirstAddress && address < kLastAddress; }
  /// Null unless all the bytes lie in one allocation.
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

  /// Below where Linux puts a program, its heap and its libraries.
  static constexpr uint64_t kFirstAddress = uint64_t{1} << 45;
  static constexpr uint64_t kLastAddress = uint64_t{1} << 46;
  static constexpr uint64_t kGapBytes = uint64_t{1} << 28;

  std::map<uint64_t, Allocation> allocations_;
  uint64_t next_ = kFirstAddress;
  int64_t count_ = 0;
};

}  // namespace ptosim::host
