#include "frontends/cpp/run/addresses.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <set>
#include <utility>

#include "isa/support/fault.hpp"
#include "ptosim/abi.hpp"
#include "sim/api/buffer.hpp"

namespace ptosim::cpp {
namespace {

using isa::Space;

constexpr std::array kSpaces{Space::Vec,  Space::Mat,     Space::Left,      Space::Right,     Space::Acc,
                             Space::Bias, Space::Scaling, Space::LeftScale, Space::RightScale};
constexpr uint64_t kChunkBytes = uint64_t{1} << 24;

std::set<uint64_t> backed_chunks;

void* pointer_to(uint64_t chunk) {
  return reinterpret_cast<void*>(chunk * kChunkBytes);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace

AddressMap AddressMap::spread(std::size_t buffers) {
  std::vector<Range> ranges(buffers);
  for (std::size_t i = 0; i < buffers; ++i) ranges[i] = {(i + 1) << sim::Buffer::kAddressShift, 0};
  return {std::move(ranges), uint64_t{1} << (sim::Buffer::kAddressShift - 1)};
}

isa::Pointer AddressMap::find(uint64_t address) const {
  // The low half is signed, so that an address just before a memory still belongs to that memory.
  const auto offset = static_cast<int32_t>(address);
  const uint64_t memory = ((address - offset) >> abi::kMemoryShift) - 1;
  if (memory < kSpaces.size()) return {0, offset, kSpaces[memory]};
  const auto after = std::ranges::upper_bound(ranges_, address + margin_, {}, &Range::begin);
  if (on_outside_ && (after == ranges_.begin() || address - after[-1].begin >= after[-1].bytes)) on_outside_(address);
  if (after == ranges_.begin() || address >= after[-1].begin + after[-1].bytes + margin_)
    return {-1, static_cast<int64_t>(address % sim::Buffer::kMaxBytes)};
  return {static_cast<int32_t>(after - ranges_.begin() - 1), static_cast<int64_t>(address - after[-1].begin)};
}

uint64_t AddressMap::address_of(const isa::Pointer& pointer) const {
  return (pointer.buffer < 0 ? 0 : ranges_[pointer.buffer].begin) + pointer.offset_bytes;
}

Space space_of(int tile_type) {
  if (tile_type < 0 || tile_type >= std::ssize(kSpaces)) throw isa::lacks("tiles of TileType::Ctrl");
  return kSpaces[tile_type];
}

void back_with_memory(uint64_t address, std::size_t bytes) {
  for (uint64_t chunk = address / kChunkBytes; chunk <= (address + bytes - 1) / kChunkBytes; ++chunk) {
    if (backed_chunks.contains(chunk)) continue;
    void* start = mmap(pointer_to(chunk), kChunkBytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);
    if (start != pointer_to(chunk))
      throw isa::invalid(
          "this host cannot give the kernel the address {:#x}; a pointer can reach only the first 126 buffers",
          address);
    backed_chunks.insert(chunk);
  }
}

void release_backing() {
  for (const uint64_t chunk : std::exchange(backed_chunks, {})) munmap(pointer_to(chunk), kChunkBytes);
}

}  // namespace ptosim::cpp
