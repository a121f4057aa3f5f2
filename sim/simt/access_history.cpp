#include "sim/simt/access_history.hpp"

#include <algorithm>
#include <bit>

#include "isa/support/hash.hpp"
#include "sim/api/recording.hpp"

namespace ptosim::sim::simt {
namespace {

constexpr int kSectorBytes = 32;

bool can_race(Touch a, Touch b) {
  if (a == Touch::None || (!writes(a) && !writes(b))) return false;
  const auto is_coherent = [](Touch touch) { return touch != Touch::Read && touch != Touch::Write; };
  return !is_coherent(a) || !is_coherent(b) || (a == Touch::Signal && b == Touch::Signal);
}

isa::simt::LaneMask lane_bit(Stamp stamp) { return 1U << (stamp.thread % isa::simt::kWarpSize); }

/// Collects runs of bytes in ascending order, and joins them into strided ranges.
class RangeJoiner {
 public:
  RangeJoiner(isa::Role role, ByteAccesses& out) : role_(role), out_(out), first_(out.size()) {}

  void add(MemoryId memory, int64_t begin, int64_t bytes) {
    if (memory != memory_ || begin != run_.end) {
      finish_run();
      memory_ = memory;
      run_.begin = begin;
    }
    run_.end = begin + bytes;
  }

  void finish_run() {
    const int64_t bytes = run_.end - run_.begin;
    if (bytes == 0) return;
    isa::StridedRange* last = out_.size() > first_ && out_.back().memory == memory_ ? &out_.back().bytes : nullptr;
    if (last != nullptr && last->run == bytes &&
        (last->count == 1 || run_.begin == last->begin + last->count * last->stride)) {
      last->stride = (run_.begin - last->begin) / last->count;
      ++last->count;
    } else {
      out_.push_back({memory_, {run_.begin, bytes}, role_});
    }
  }

 private:
  isa::Role role_;
  ByteAccesses& out_;
  std::size_t first_;
  MemoryId memory_{.index = -1};
  isa::ByteRange run_;
};

}  // namespace

AccessHistory::Page& AccessHistory::page_at(MemoryId memory, int64_t offset_bytes) {
  // A launch reaches only one UB, which takes the place of the first buffer.
  const uint64_t key = gm_address(memory.space == isa::Space::Gm ? memory.index + 1 : 0, offset_bytes) >> kPageShift;
  auto& [known_key, page] = recent_[isa::slot_of_hash(key, std::countr_zero(recent_.size()))];
  if (known_key != key) {
    known_key = key;
    page = &pages_.try_emplace(key, Page{memory, offset_bytes & -kPageBytes}).first->second;
  }
  return *page;
}

void AccessHistory::refine(Page& page, int cell_shift) {
  std::vector<Cell> cells(kPageBytes >> cell_shift);
  for (std::size_t i = 0; i < cells.size() && !page.cells.empty(); ++i)
    cells[i] = page.cells[i >> (page.cell_shift - cell_shift)];
  page.cells = std::move(cells);
  page.cell_shift = cell_shift;
}

void AccessHistory::check(Cell& cell, const ByteAccess& access, Stamp stamp, bool changes_nothing, Judge& judge) {
  const auto races = [&](Stamp earlier) {
    return can_race(earlier.touch, stamp.touch) && earlier.thread != stamp.thread && !judge.is_ordered(earlier);
  };
  const bool is_store = stamp.touch == Touch::Write || stamp.touch == Touch::Signal;
  const bool is_in_warp = cell.write.warp() == stamp.warp();
  if (!(is_in_warp && (cell.writers & lane_bit(stamp)) != 0 && !is_store) && races(cell.write)) {
    // Lanes that store one value with one instruction act as one.
    if (changes_nothing && is_in_warp && cell.write.site == stamp.site) {
      cell.writers |= lane_bit(stamp);
      return;
    }
    judge.on_race(cell.write, stamp, access, changes_nothing);
    if (changes_nothing) cell.sharers = {};
  }
  for (const Stamp sharer : cell.sharers) {
    if (races(sharer)) judge.on_race(sharer, stamp, access, false);
  }
  if (is_store) {
    cell = {stamp, lane_bit(stamp)};
    return;
  }
  const auto is_covered = [&](Stamp sharer) {
    if (sharer.touch == Touch::None) return true;
    return sharer.touch == stamp.touch && (sharer.thread == stamp.thread || judge.is_ordered(sharer));
  };
  auto& [first, second] = cell.sharers;
  const auto is_spent = [&](Stamp sharer) { return sharer.thread != stamp.thread && judge.is_ordered(sharer); };
  const bool is_second_free = is_covered(second) || is_spent(second);
  const bool adds_variety =
      first.touch == second.touch && (stamp.touch != first.touch || second.warp() == first.warp());
  if (is_covered(first) || (!is_second_free && is_spent(first))) {
    first = stamp;
  } else if (is_second_free || adds_variety) {
    second = stamp;
  }
}

void AccessHistory::add(const ByteAccess& access, Stamp stamp, bool changes_nothing, Judge* judge) {
  const int64_t end = access.bytes.end();
  // Each piece lies within one word of a page's bits.
  for (int64_t begin = access.bytes.begin, bytes = 0; begin < end; begin += bytes) {
    bytes = std::min(end - begin, 64 - begin % 64);
    Page& page = page_at(access.memory, begin);
    const int64_t offset = begin - page.begin;
    Bits& bits = stamp.touch == Touch::Atomic ? page.updated : writes(stamp.touch) ? page.written : page.read;
    bits[offset / 64] |= ~uint64_t{0} >> (64 - bytes) << (offset % 64);
    if (judge == nullptr) continue;
    if (const int shift = std::countr_zero(static_cast<uint64_t>(offset | bytes)); shift < page.cell_shift)
      refine(page, shift);
    for (int64_t i = offset >> page.cell_shift; i < (offset + bytes) >> page.cell_shift; ++i)
      check(page.cells[i], access, stamp, changes_nothing, *judge);
  }
}

bool AccessHistory::has_changed(const ByteAccess& access) {
  const Page& page = page_at(access.memory, access.bytes.begin);
  const int64_t offset = access.bytes.begin - page.begin;
  return (((page.written[offset / 64] | page.updated[offset / 64]) >> (offset % 64)) & 1) != 0;
}

ByteAccesses AccessHistory::merged() const {
  std::vector<std::pair<uint64_t, const Page*>> sorted;
  sorted.reserve(pages_.size());
  for (const auto& [key, page] : pages_) sorted.emplace_back(key, &page);
  std::ranges::sort(sorted, {}, &std::pair<uint64_t, const Page*>::first);
  ByteAccesses touches;
  for (const auto& [role, bits] :
       {std::pair(isa::Role::Read, &Page::read), std::pair(isa::Role::Atomic, &Page::updated),
        std::pair(isa::Role::Write, &Page::written)}) {
    RangeJoiner joiner(role, touches);
    for (const auto& [key, page] : sorted) {
      for (std::size_t i = 0; i < Bits().size(); ++i) {
        uint64_t word = (page->*bits)[i] & (role == isa::Role::Write ? ~uint64_t{0} : ~page->written[i]);
        while (word != 0) {
          const int first = std::countr_zero(word);
          joiner.add(page->memory, page->begin + static_cast<int64_t>(64 * i) + first, std::countr_one(word >> first));
          word &= word + (word & -word);
        }
      }
    }
    joiner.finish_run();
  }
  return touches;
}

void AccessHistory::count_traffic(isa::simt::Work& work) const {
  const auto bytes_in = [](uint64_t word) {
    return (static_cast<uint32_t>(word) != 0 ? kSectorBytes : 0) + (word >> kSectorBytes != 0 ? kSectorBytes : 0);
  };
  for (const auto& [key, page] : pages_) {
    for (std::size_t i = 0; i < Bits().size() && page.memory.space == isa::Space::Gm; ++i) {
      work.gm_read_bytes += bytes_in(page.read[i] | page.updated[i]);
      work.gm_written_bytes += bytes_in(page.written[i] | page.updated[i]);
    }
  }
}

}  // namespace ptosim::sim::simt
