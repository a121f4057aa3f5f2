#include "models/l2_cache.hpp"

#include <algorithm>

namespace ptosim::models {
namespace {

/// The order of use is known to within this share of the capacity.
constexpr int64_t kGenerations = 256;
constexpr std::size_t kLeastPagesToSweep = 1 << 15;

}  // namespace

L2Cache::L2Cache(int64_t capacity_lines) : capacity_(capacity_lines), sweep_at_pages_(kLeastPagesToSweep) {}

void L2Cache::turn_to(uint64_t page_number) {
  page_ = &pages_[page_number];
  page_->used_in = sweeps_;
  page_number_ = page_number;
}

void L2Cache::leave(const Line& line) {
  Generation& generation = generations_[line.generation - oldest_];
  // The oldest generation goes by count, so this line may already be written off.
  if (generation.lines == 0) return;
  --generation.lines;
  --resident_;
  generation.dirty = std::clamp<int64_t>(generation.dirty - line.is_dirty, 0, generation.lines);
}

int64_t L2Cache::make_room() {
  if (generations_.back().lines * kGenerations >= capacity_) {
    generations_.emplace_back();
    ++newest_;
  }
  int64_t written_back = 0;
  while (resident_ > capacity_) {
    Generation& oldest = generations_.front();
    const int64_t dropped = std::min(oldest.lines, resident_ - capacity_);
    const int64_t dirty = dropped == 0 ? 0 : (oldest.dirty * dropped + oldest.lines / 2) / oldest.lines;
    oldest.lines -= dropped;
    oldest.dirty -= dirty;
    resident_ -= dropped;
    written_back += dirty;
    if (oldest.lines > 0) break;
    generations_.pop_front();
    ++oldest_;
  }
  if (pages_.size() >= sweep_at_pages_) sweep();
  return written_back;
}

// Forgets the pages that hold nothing, so that memory follows the size of L2 and not that of the buffers.
void L2Cache::sweep() {
  std::erase_if(pages_, [&](const auto& page) {
    return page.second.used_in < sweeps_ &&
           std::ranges::none_of(page.second.lines, [&](const Line& line) { return line.generation >= oldest_; });
  });
  ++sweeps_;
  page_ = nullptr;
  sweep_at_pages_ = pages_.size() + std::max(pages_.size() / 4, kLeastPagesToSweep);
}

}  // namespace ptosim::models
