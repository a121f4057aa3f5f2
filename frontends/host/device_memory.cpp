#include "frontends/host/device_memory.hpp"

#include <fmt/format.h>

#include "sim/api/buffer.hpp"

namespace ptosim::host {
namespace {

uint64_t end_of(const Block& block) { return block.address + block.bytes.padded_bytes(); }

}  // namespace

/// An address is reused as late as possible, so that a launch with a freed address is caught.
std::optional<uint64_t> DeviceMemory::find_room(uint64_t bytes, uint64_t gap) const {
  for (const uint64_t start : {next_, kFirstAddress}) {
    const auto after = [&](uint64_t end) { return (end + 2 * gap - 1) / gap * gap; };
    uint64_t address = after(start);
    auto above = blocks_.lower_bound(address);
    if (above != blocks_.begin()) address = std::max(address, after(end_of(std::prev(above)->second)));
    for (; above != blocks_.end() && above->first < address + bytes + gap; ++above)
      address = std::max(address, after(end_of(above->second)));
    if (address + bytes + gap <= kLastAddress) return address;
  }
  return std::nullopt;
}

Block* DeviceMemory::allocate(std::size_t bytes, std::size_t padded_bytes, std::byte fill, std::string_view kind) {
  if (bytes > sim::Buffer::kMaxBytes) return nullptr;
  // Wide gaps tell which block an overrun left. They would use up the addresses of a program with very many blocks.
  constexpr std::size_t kMostBlocksWithWideGaps = 1 << 14;
  constexpr uint64_t kNarrowGapBytes = 1 << 20;
  const std::optional<uint64_t> address =
      find_room(padded_bytes, blocks_.size() < kMostBlocksWithWideGaps ? 2 * kMarginBytes : kNarrowGapBytes);
  if (!address) return nullptr;
  try {
    Block& block =
        blocks_
            .emplace(*address, Block{*address,
                                     fmt::format("{} {}", kind, ++count_),
                                     {static_cast<int64_t>(bytes), static_cast<int64_t>(padded_bytes), fill}})
            .first->second;
    next_ = end_of(block);
    allocated_bytes_ += bytes;
    return &block;
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

void DeviceMemory::release(const Block& block) {
  allocated_bytes_ -= block.bytes.size_bytes();
  blocks_.erase(uint64_t{block.address});
}

Block* DeviceMemory::find(uint64_t address, std::size_t bytes) {
  const auto above = blocks_.upper_bound(address);
  if (above == blocks_.begin()) return nullptr;
  Block& block = std::prev(above)->second;
  const auto size = static_cast<std::size_t>(block.bytes.size_bytes());
  return bytes <= size && address - block.address <= size - bytes ? &block : nullptr;
}

Block* DeviceMemory::find_near(uint64_t address) {
  if (!is_device_address(address)) return nullptr;
  const auto above = blocks_.upper_bound(address);
  const uint64_t end_below = above != blocks_.begin() ? end_of(std::prev(above)->second) : 0;
  const uint64_t past_below = address - std::min(address, end_below);
  if (above != blocks_.end() && above->first - address < std::min(past_below, kMarginBytes)) return &above->second;
  return past_below < kMarginBytes ? &std::prev(above)->second : nullptr;
}

}  // namespace ptosim::host
