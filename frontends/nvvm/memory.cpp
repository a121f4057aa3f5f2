#include "frontends/nvvm/memory.hpp"

#include <algorithm>

namespace ptosim::nvvm {

using sim::FindingKind;

isa::Pointer Memory::add(std::string name, sim::Buffer& bytes, int64_t size_bytes, bool is_shared) {
  regions_.push_back({std::move(name), &bytes, size_bytes, is_shared});
  return {static_cast<int32_t>(regions_.size() - 1)};
}

std::string Memory::name_of(isa::Pointer pointer) const {
  const std::string& name = regions_[pointer.buffer].name;
  return pointer.offset_bytes == 0 ? name : fmt::format("{}{:+}", name, pointer.offset_bytes);
}

void Memory::verify(const ThreadState& party, isa::Pointer pointer, int64_t bytes, int64_t alignment) const {
  const Region& region = regions_[pointer.buffer];
  if (pointer.offset_bytes < 0 || pointer.offset_bytes > region.size_bytes - bytes) {
    party.step().fail(FindingKind::OutOfBounds, fmt::format("touches {} bytes at {}, but {} has {}", bytes,
                                                            name_of(pointer), region.name, region.size_bytes));
  }
  if (pointer.offset_bytes % alignment != 0) {
    party.step().fail(FindingKind::Misaligned,
                      fmt::format("needs a multiple of {} bytes, but its address is {}", alignment, name_of(pointer)));
  }
}

const std::byte* Memory::read(const ThreadState& party, isa::Pointer pointer, int64_t bytes) {
  return access(party, pointer, bytes, nullptr);
}

std::byte* Memory::write(const ThreadState& party, isa::Pointer pointer, int64_t bytes, const sim::Epoch& end) {
  return access(party, pointer, bytes, &end);
}

void Memory::reserve_barrier(const ThreadState& party, isa::Pointer pointer) {
  // The history stays, for any other thread that runs the same init.
  Region& region = regions_[pointer.buffer];
  const auto last = split(region.cells, pointer.offset_bytes + kBarrierBytes);
  find_race(party, true, region, split(region.cells, pointer.offset_bytes), last);
  region.barriers.emplace(pointer.offset_bytes, party.step());
}

void Memory::release_barrier(const ThreadState& party, isa::Pointer pointer) {
  regions_[pointer.buffer].barriers.erase(pointer.offset_bytes);
  write(party, pointer, kBarrierBytes, party.clock.now());
}

std::vector<sim::Finding> Memory::races() const {
  std::vector<sim::Finding> findings;
  findings.reserve(races_.size());
  for (const auto& race : races_) findings.push_back(race.second);
  return findings;
}

/// Splits the cell that spans the offset, if one does, and returns the first cell at or after the offset.
Memory::Cells::iterator Memory::split(Cells& cells, int64_t offset) {
  const auto next = cells.lower_bound(offset);
  if (next == cells.begin() || std::prev(next)->second.end <= offset) return next;
  Cell& whole = std::prev(next)->second;
  const auto upper = cells.emplace_hint(next, offset, whole);
  whole.end = offset;
  return upper;
}

void Memory::find_race(const ThreadState& party, bool writes, const Region& region, Cells::const_iterator first,
                       Cells::const_iterator last) {
  const auto races = [&](const ThreadStep& step) { return !party.clock.sees(step.epoch); };
  for (; first != last; ++first) {
    const Cell& cell = first->second;
    const bool other_writes = cell.write && races(*cell.write);
    const auto read = writes && !other_writes ? std::ranges::find_if(cell.reads, races) : cell.reads.end();
    if (!other_writes && read == cell.reads.end()) continue;
    const ThreadStep& other = other_writes ? *cell.write : *read;
    const auto [entry, is_new] = races_.try_emplace(std::minmax(party.origin.location(), other.origin.location()));
    sim::Finding& finding = entry->second;
    if (!is_new) {
      ++finding.count;
      return;
    }
    finding = party.step().finding(
        FindingKind::Race, fmt::format("{} bytes {} of {}, and nothing orders that with the {} at line {}",
                                       writes ? "writes" : "reads", sim::hex_range(first->first, cell.end), region.name,
                                       other_writes ? "write" : "read", other.origin.location().line));
    finding.locations.push_back(other.origin.location());
    finding.notes.push_back(other.note(other_writes ? "writes them" : "reads them"));
    return;
  }
}

std::byte* Memory::access(const ThreadState& party, isa::Pointer pointer, int64_t bytes,
                          const sim::Epoch* end_of_write) {
  Region& region = regions_[pointer.buffer];
  const isa::StridedRange range{pointer.offset_bytes, bytes};
  region.bytes->note_access(range, end_of_write != nullptr);
  region.bytes->prepare(range);
  std::byte* const data = region.bytes->data() + range.begin;
  if (!region.is_shared) return data;

  const auto barrier = region.barriers.upper_bound(range.begin - kBarrierBytes);
  if (barrier != region.barriers.end() && barrier->first < range.end()) {
    party.step().fail(
        FindingKind::BarrierMisuse,
        fmt::format("touches the bytes of the barrier {} before its inval", name_of({pointer.buffer, barrier->first})),
        {barrier->second.note("makes them a barrier")});
  }
  Cells& cells = region.cells;
  const auto last = split(cells, range.end());
  auto cell = split(cells, range.begin);
  find_race(party, end_of_write != nullptr, region, cell, last);
  if (end_of_write != nullptr) {
    cells.emplace_hint(cells.erase(cell, last), range.begin,
                       Cell{range.end(), ThreadStep{party.thread, *end_of_write, party.origin}});
    return data;
  }
  for (int64_t offset = range.begin; offset < range.end(); offset = cell++->second.end) {
    if (cell == last || cell->first > offset)
      cell = cells.emplace_hint(cell, offset, Cell{cell == last ? range.end() : cell->first});
    std::vector<ThreadStep>& reads = cell->second.reads;
    auto own = std::ranges::lower_bound(reads, party.thread, {}, &ThreadStep::thread);
    if (own == reads.end() || own->thread != party.thread) own = reads.emplace(own);
    *own = party.step();
  }
  return data;
}

}  // namespace ptosim::nvvm
