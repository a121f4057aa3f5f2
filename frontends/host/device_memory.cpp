#include "frontends/host/device_memory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace ptosim::host {

uint64_t DeviceMemory::allocate(std::size_t bytes) {
  if (bytes > sim::Buffer::kMaxBytes) return 0;
  const uint64_t span = (bytes / kGapBytes + 2) * kGapBytes;
  // An address is reused as late as possible, so that a launch with a freed address is caught.
  if (next_ + span > kLastAddress) next_ = kFirstAddress;
  for (auto above = allocations_.lower_bound(next_); above != allocations_.end() && above->first < next_ + span;
       ++above)
    next_ = above->first + (above->second.bytes / kGapBytes + 2) * kGapBytes;
  const std::shared_ptr<std::byte> data(static_cast<std::byte*>(std::calloc(bytes, 1)), std::free);
  if (!data || next_ + span > kLastAddress) return 0;
  allocations_[next_] = {data, bytes, ++count_};
  return std::exchange(next_, next_ + span);
}

bool DeviceMemory::release(uint64_t address) { return allocations_.erase(address) > 0; }

std::size_t DeviceMemory::allocated_bytes() const {
  std::size_t bytes = 0;
  for (const auto& entry : allocations_) bytes += entry.second.bytes;
  return bytes;
}

std::byte* DeviceMemory::find(uint64_t address, std::size_t bytes) const {
  const auto above = allocations_.upper_bound(address);
  if (above == allocations_.begin()) return nullptr;
  const auto& [start, allocation] = *std::prev(above);
  const bool fits = bytes <= allocation.bytes && address - start <= allocation.bytes - bytes;
  return fits ? allocation.data.get() + (address - start) : nullptr;
}

cpp::AddressMap DeviceMemory::addresses() const {
  std::vector<cpp::AddressMap::Range> ranges;
  ranges.reserve(allocations_.size());
  for (const auto& [start, allocation] : allocations_) ranges.push_back({start, allocation.bytes});
  return {std::move(ranges), kGapBytes / 2};
}

std::vector<sim::Buffer> DeviceMemory::buffers(const std::map<int, std::string>& names) const {
  std::vector<sim::Buffer> buffers;
  for (const auto& entry : allocations_) {
    const Allocation& allocation = entry.second;
    const auto name = names.find(static_cast<int>(buffers.size()));
    buffers.emplace_back(name != names.end() ? name->second : fmt::format("allocation {}", allocation.number),
                         isa::DType::U8, allocation.bytes,
                         [data = allocation.data](int64_t offset, std::span<std::byte> bytes) {
                           std::copy_n(data.get() + offset, bytes.size(), bytes.begin());
                         });
  }
  return buffers;
}

void DeviceMemory::write_back(std::vector<sim::Buffer>& buffers) {
  auto buffer = buffers.begin();
  for (const auto& entry : allocations_) {
    for (int64_t page = 0; buffer->written() && page < buffer->size_bytes(); page += sim::Buffer::kPageBytes) {
      if (buffer->is_prepared(page))
        std::copy_n(buffer->data() + page, std::min(sim::Buffer::kPageBytes, buffer->size_bytes() - page),
                    entry.second.data.get() + page);
    }
    ++buffer;
  }
}

}  // namespace ptosim::host
