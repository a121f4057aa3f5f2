#include "frontends/host/launch_memory.hpp"

#include <algorithm>
#include <cstring>

#include "sim/api/restart.hpp"

namespace ptosim::host {

LaunchMemory::LaunchMemory(DeviceMemory& memory, const HeldCall& call) : memory_(memory), call_(call) {
  // An address may also be passed as an integer, or inside a struct.
  for (std::size_t at = 0; at + sizeof(uint64_t) <= call.closure.size(); at += sizeof(uint64_t)) {
    uint64_t word = 0;
    std::memcpy(&word, &call.closure[at], sizeof word);
    if (Block* block = memory.find_near(word)) blocks_.push_back(block);
  }
  std::ranges::sort(blocks_, {}, &Block::address);
  blocks_.erase(std::unique(blocks_.begin(), blocks_.end()), blocks_.end());
}

void LaunchMemory::undo() {
  for (Block* block : blocks_) block->bytes.undo();
}

void LaunchMemory::take_all_blocks() {
  undo();
  blocks_.clear();
  for (auto& entry : memory_.blocks()) blocks_.push_back(&entry.second);
}

cpp::AddressMap LaunchMemory::addresses() const {
  std::vector<cpp::AddressMap::Range> ranges;
  uint64_t margin = DeviceMemory::kMarginBytes;
  for (const Block* block : blocks_) {
    if (!ranges.empty()) margin = std::min(margin, (block->address - ranges.back().begin - ranges.back().bytes) / 2);
    ranges.push_back({block->address, static_cast<uint64_t>(block->bytes.size_bytes())});
  }
  return {std::move(ranges), margin, [this](uint64_t address) {
            const Block* block = memory_.find_near(address);
            if (block != nullptr && !std::ranges::binary_search(blocks_, block->address, {}, &Block::address))
              throw sim::Restart::new_buffer_use(0, sim::BufferUse::Reached);
          }};
}

std::vector<sim::Buffer>& LaunchMemory::fresh_buffers() {
  undo();
  std::map<const Block*, std::string> names;
  for (const HeldCall::Argument& argument : call_.arguments)
    names.emplace(memory_.find_near(argument.address), argument.name);
  buffers_.clear();
  for (Block* block : blocks_) buffers_.emplace_back(names.contains(block) ? names[block] : block->name, block->bytes);
  return buffers_;
}

std::vector<sim::Finding> LaunchMemory::check(const Device& device, const sim::GmSummary& summary,
                                              const std::shared_ptr<Work>& work, const Stream& stream) {
  sim::FindingLog races;
  for (const sim::GmAccess& each : summary) {
    device.check_access(blocks_[each.buffer]->pending,
                        {work, each.site, each.use, each.ranges, buffers_[each.buffer].name()}, &stream, races);
  }
  return races.sorted();
}

void LaunchMemory::commit(const sim::GmSummary& summary) {
  for (sim::Buffer& buffer : buffers_) buffer.commit();
  for (const sim::GmAccess& each : summary) {
    for (std::size_t i = 0; each.use != sim::GmUse::Read && i < each.ranges.size(); ++i)
      blocks_[each.buffer]->bytes.mark_written(each.ranges[i]);
  }
}

void LaunchMemory::explain_stray_pointers(sim::Finding& finding, const sim::Location& launch) const {
  if (finding.kind != sim::FindingKind::OutOfBounds ||
      finding.message.find("none of the kernel's buffers") == std::string::npos)
    return;
  for (const auto& [name, address] : call_.arguments) {
    if (address == 0 || memory_.find_near(address) != nullptr) continue;
    const bool is_cut = address <= UINT32_MAX || address >= ~uint64_t{INT32_MAX};
    finding.notes.push_back(
        {launch, fmt::format("the argument {} {}", name,
                             DeviceMemory::is_device_address(address) ? "points to device memory that has been freed"
                             : is_cut ? "is host memory, such as a CPU tensor, or an address that was cut to 32 bits"
                                      : "is host memory, such as a CPU tensor, which a kernel cannot reach")});
  }
}

}  // namespace ptosim::host
