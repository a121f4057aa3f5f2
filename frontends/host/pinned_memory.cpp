#include "frontends/host/pinned_memory.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <utility>

#include "frontends/host/device.hpp"

namespace ptosim::host {
namespace {

int64_t page_bytes() { return sysconf(_SC_PAGESIZE); }

void protect(const PinnedBlock& block, int64_t begin, int64_t end, int protection) {
  if (begin < end) mprotect(block.data + begin, end - begin, protection);
}

void open_all(const PinnedBlock& block) { protect(block, 0, block.size_bytes, PROT_READ | PROT_WRITE); }

void protect_pages_of(const PinnedBlock& block, const Access& copy) {
  const int64_t page = page_bytes();
  for (const isa::StridedRange& range : copy.ranges) {
    for (int64_t i = 0, begin = range.begin; i < range.count; ++i, begin += range.stride) {
      const int64_t end = begin + range.run;
      protect(block, isa::round_up(begin, page), end == block.size_bytes ? end : end / page * page,
              copy.use == sim::GmUse::Read ? PROT_READ : PROT_NONE);
    }
  }
}

}  // namespace

void* PinnedMemory::allocate(std::size_t bytes) {
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) return nullptr;
  blocks_[static_cast<std::byte*>(start)] = {static_cast<std::byte*>(start), static_cast<int64_t>(bytes)};
  return start;
}

void PinnedMemory::release(PinnedBlock& block) {
  guarded_.erase(&block);
  touched_.erase(&block);
  const std::byte* start = block.data;
  munmap(block.data, block.size_bytes);
  blocks_.erase(start);
}

PinnedBlock* PinnedMemory::find(const void* address) {
  const auto* byte = static_cast<const std::byte*>(address);
  const auto above = blocks_.upper_bound(byte);
  if (above == blocks_.begin()) return nullptr;
  PinnedBlock& block = std::prev(above)->second;
  return byte - block.data < isa::round_up(block.size_bytes, page_bytes()) ? &block : nullptr;
}

void PinnedMemory::open(const PinnedBlock& block, const isa::StridedRange& range) {
  if (!block.pending.empty())
    protect(block, range.begin / page_bytes() * page_bytes(), range.end(), PROT_READ | PROT_WRITE);
}

void PinnedMemory::guard(PinnedBlock& block, const Access& copy) {
  catch_faults();
  guarded_.insert(&block);
  protect_pages_of(block, copy);
}

void PinnedMemory::retire(const StreamClock& host) {
  std::erase_if(guarded_, [&](PinnedBlock* block) {
    block->pending.retire(host);
    open_all(*block);
    block->pending.for_each([&](const Access& copy) { protect_pages_of(*block, copy); });
    return block->pending.empty();
  });
}

void PinnedMemory::catch_faults() {
  struct sigaction action {};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  struct sigaction replaced {};
  sigaction(SIGSEGV, &action, &replaced);
  if (replaced.sa_sigaction != on_fault) earlier_ = replaced;
}

/// The fault comes from a load or store of the program's own, so the thread is in no call that this could disturb.
void PinnedMemory::on_fault(int signal, siginfo_t* info, void* /*context*/) {
  Device& device = Device::get();
  const std::scoped_lock lock(device.mutex);
  PinnedMemory& self = device.pinned;
  if (PinnedBlock* block = info->si_code == SEGV_ACCERR ? self.find(info->si_addr) : nullptr) {
    self.touched_.emplace(block, static_cast<std::byte*>(info->si_addr) - block->data);
    return open_all(*block);
  }
  // Any other fault goes to the earlier handler, but only once, since that one may hand it back.
  const struct sigaction earlier = std::exchange(self.earlier_, {});
  sigaction(signal, &earlier, nullptr);
  if (info->si_code <= 0) raise(signal);
}

std::vector<sim::Finding> PinnedMemory::take_races() {
  std::vector<sim::Finding> races;
  for (const auto& entry : std::exchange(touched_, {})) {
    const int64_t offset = entry.second;
    const Access* culprit = nullptr;
    entry.first->pending.for_each([&](const Access& copy) {
      const bool is_weaker = culprit != nullptr && culprit->use != sim::GmUse::Read && copy.use == sim::GmUse::Read;
      if (!is_weaker && first_overlap(copy.ranges.front(), {offset, 1})) culprit = &copy;
    });
    if (culprit == nullptr) continue;
    const Work& copy = *culprit->work;
    const bool is_source = culprit->use == sim::GmUse::Read;
    races.push_back({.kind = sim::FindingKind::Race,
                     .message = fmt::format("the host {} byte {} of pinned memory, which this {} on {} may still be {}",
                                            is_source ? "writes" : "uses", offset, copy.name, copy.stream,
                                            is_source ? "reading" : "writing"),
                     .locations = {copy.caller.location()},
                     .notes = {{copy.caller.location(), fmt::format("fix: after this, synchronise {}", copy.stream)}}});
  }
  return races;
}

}  // namespace ptosim::host
