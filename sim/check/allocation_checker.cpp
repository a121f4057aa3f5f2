#include "sim/check/allocation_checker.hpp"

#include <algorithm>

namespace ptosim::sim {

AllocationChecker::AllocationChecker(std::vector<Buffer>& buffers, Memories& memories, FindingLog& findings,
                                     OtherGarbage other)
    : buffers_(buffers), memories_(memories), findings_(findings), other_(std::move(other)) {}

const Allocation* AllocationChecker::allocation_of(const ByteAccess& touch) const {
  return touch.memory.space == isa::Space::Gm ? buffers_[touch.memory.index].allocation() : nullptr;
}

const ByteSet& AllocationChecker::written_by_launch(int buffer) {
  Writes& writes = writes_[buffer];
  if (!writes.earlier) writes.earlier.emplace(buffers_[buffer].limit_bytes());
  for (const isa::StridedRange& range : writes.latest) writes.earlier->add(range);
  writes.latest.clear();
  return *writes.earlier;
}

template <typename Visit>
void AllocationChecker::for_each_unwritten(int buffer, isa::ByteRange bytes, const Visit& visit) {
  const Allocation& allocation = *buffers_[buffer].allocation();
  allocation.written().for_each_run(
      {bytes.begin, std::min(bytes.end, allocation.size_bytes())}, false,
      [&](isa::ByteRange run) { written_by_launch(buffer).for_each_run(run, false, visit); });
}

void AllocationChecker::check(const EventPtr& event, std::span<const ByteAccess> touches) {
  const SourceOp* site = event->origin.site;
  Read read{event};
  for (const ByteAccess& touch : touches) {
    const Allocation* allocation = allocation_of(touch);
    if (allocation == nullptr) continue;
    const int buffer = touch.memory.index;
    if (touch.bytes.end() > allocation->size_bytes())
      findings_.add(Finding::at(event->origin, memories_.overrun(touch)));
    const bool reads =
        touch.role == isa::Role::Read || touch.role == isa::Role::Update || touch.role == isa::Role::Atomic;
    // A notify has written its word by now, and may have set it without reading it.
    if (!reads || event->path == GmPath::Notify) continue;
    read.bytes += touch.bytes.run * touch.bytes.count;
    if (allocation->written().is_complete()) continue;
    for (int64_t i = 0, begin = touch.bytes.begin; i < touch.bytes.count; ++i, begin += touch.bytes.stride) {
      for_each_unwritten(buffer, {begin, begin + touch.bytes.run}, [&](isa::ByteRange run) {
        if (read.unwritten_bytes == 0) std::tie(read.buffer, read.first_unwritten) = std::pair(buffer, run);
        read.unwritten_bytes += run.end - run.begin;
        if (other_.sites.empty()) return;
        memories_.fill(touch.memory, run,
                       other_.sites.contains(site) ? other_.instead_of(allocation->fill()) : allocation->fill());
        refilled_.try_emplace(buffer, allocation->size_bytes()).first->second.add({run.begin, run.end - run.begin});
      });
    }
  }
  if (read.unwritten_bytes == 0) return;
  Read& kept = reads_.try_emplace(site, read).first->second;
  if (read.is_whole() && !kept.is_whole()) kept = read;
  if (read.is_whole() == kept.is_whole()) ++kept.count;
}

void AllocationChecker::on_event(const EventPtr& event, const Clock& before) {
  if (event->facet == Facet::Stage) return;
  for (const ByteAccess& touch : event->touches) {
    const Allocation* allocation = allocation_of(touch);
    if (allocation == nullptr || !writes(touch.role) || allocation->written().is_complete()) continue;
    constexpr std::size_t kMaxLatest = 1 << 16;
    std::vector<isa::StridedRange>& latest = writes_[touch.memory.index].latest;
    latest.push_back(touch.bytes);
    if (latest.size() == kMaxLatest) written_by_launch(touch.memory.index);
    // An atomic add needs written bytes itself, so it cannot have been meant as a read's source.
    if (touch.role == isa::Role::Atomic) continue;
    std::erase_if(reads_, [&](const auto& entry) {
      const Read& read = entry.second;
      const isa::ByteRange bytes = read.first_unwritten;
      return read.buffer == touch.memory.index &&
             (event->core != read.event->core || event->issued < read.event->issued) &&
             !before.covers(read.event->epoch) && first_overlap({bytes.begin, bytes.end - bytes.begin}, touch.bytes);
    });
  }
}

void AllocationChecker::restore_fill() {
  for (const auto& entry : refilled_) {
    const int buffer = entry.first;
    entry.second.for_each_run({0, buffers_[buffer].limit_bytes()}, true, [&](isa::ByteRange refilled) {
      for_each_unwritten(buffer, refilled, [&](isa::ByteRange run) {
        memories_.fill({.index = buffer}, run, buffers_[buffer].allocation()->fill());
      });
    });
  }
}

std::vector<PendingUninitRead> AllocationChecker::reads() const {
  std::vector<PendingUninitRead> result;
  for (const auto& [site, read] : reads_) {
    const std::string name = memories_.describe_buffer(read.buffer);
    const std::string message =
        read.is_whole() ? fmt::format("{} reads {} bytes of {}, which nothing has written", site->op, read.bytes, name)
                        : fmt::format("{} reads {} bytes of {}, of which nothing has written {}", site->op, read.bytes,
                                      name, read.unwritten_bytes);
    Finding finding = Finding::at(*site, FindingKind::UninitializedRead, message + read.event->origin.in_iteration());
    finding.severity = read.is_whole() ? Severity::Error : Severity::Warning;
    finding.count = read.count;
    finding.notes.push_back(
        {site->location,
         fmt::format("the first unwritten bytes of {} are {} in GM; new device memory may hold anything", name,
                     hex_range(read.first_unwritten.begin, read.first_unwritten.end))});
    result.push_back({site, std::move(finding)});
  }
  std::ranges::sort(result, {}, [](const PendingUninitRead& read) { return read.site->number; });
  return result;
}

}  // namespace ptosim::sim
