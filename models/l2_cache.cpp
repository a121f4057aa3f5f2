#include "models/l2_cache.hpp"

#include <algorithm>

namespace ptosim::models {
namespace {

/// A generation holds about 1 / kGenerations of the capacity, and the order of use is known only to that precision.
constexpr int64_t kGenerations = 256;
constexpr std::size_t kLeastBytesToSweep = 8 << 20;

}  // namespace

L2Cache::L2Cache(int64_t capacity_lines) : capacity_(capacity_lines), sweep_at_bytes_(kLeastBytesToSweep) {}

L2Cache::Book& L2Cache::open(uint64_t number) {
  const auto [found, is_new] = books_.try_emplace(number);
  if (is_new) bytes_ += sizeof(Book);
  found->second.number = number;
  found->second.used_in = sweeps_;
  return found->second;
}

void L2Cache::split(Page& page) {
  page.lines = std::make_unique<std::array<Line, kPageLines>>();
  page.lines->fill(page.all);
  bytes_ += sizeof(*page.lines);
}

void L2Cache::leave(const Line& line, int64_t count) {
  Generation& generation = generations_[line.generation - oldest_];
  // Eviction only lowers the oldest generation's count, so these lines may already be counted as gone.
  count = std::min(count, generation.lines);
  generation.lines -= count;
  resident_ -= count;
  generation.dirty = std::clamp<int64_t>(generation.dirty - line.is_dirty * count, 0, generation.lines);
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
  if (bytes_ >= sweep_at_bytes_) sweep();
  return written_back;
}

// Frees the books and pages that hold no line, so that host memory follows the size of L2 and not that of the buffers.
void L2Cache::sweep() {
  const auto is_held = [&](const Line& line) { return line.generation >= oldest_; };
  bytes_ = 0;
  for (auto entry = books_.begin(); entry != books_.end();) {
    Book& book = entry->second;
    bool is_needed = book.used_in == sweeps_;
    for (Page& page : book.pages) {
      if (page.lines && book.used_in < sweeps_ && std::ranges::none_of(*page.lines, is_held)) page = {};
      if (page.lines) bytes_ += sizeof(*page.lines);
      is_needed = is_needed || page.lines || is_held(page.all);
    }
    if (is_needed) bytes_ += sizeof(Book);
    entry = is_needed ? std::next(entry) : books_.erase(entry);
  }
  ++sweeps_;
  open_.fill(nullptr);
  sweep_at_bytes_ = bytes_ + std::max(bytes_ / 4, kLeastBytesToSweep);
}

}  // namespace ptosim::models
