#include "sim/check/vector_chains.hpp"

#include <algorithm>

namespace ptosim::sim {
namespace {

using isa::Role;

/// A chain has at most this many runs, which bounds the cost of an op. Older runs are merged, which is safe, as an op
/// in a gap between them has long finished.
constexpr std::size_t kMaxRuns = 64;

bool is_whole_operand(const Event& event, const ByteAccess& touch) {
  const auto is_its = [&](const ByteAccess& each) { return each.operand == touch.operand && !each.is_excess; };
  return !leaves_garbage(touch.role) && std::ranges::count_if(event.touches, is_its) == 1;
}

bool is_read_of(const ByteAccess& touch, const ByteAccess& tile) {
  return (touch.role == Role::Read || touch.role == Role::Update) && touch.memory == tile.memory &&
         touch.bytes == tile.bytes;
}

}  // namespace

bool reads_whole(const Event& event, const ByteAccess& tile) {
  return std::ranges::any_of(event.touches, [&](const ByteAccess& touch) {
    return is_read_of(touch, tile) && is_whole_operand(event, touch);
  });
}

bool writes_whole(const Event& event, const ByteAccess& tile) {
  return std::ranges::any_of(event.touches, [&](const ByteAccess& touch) {
    return writes(touch.role) && touch.memory == tile.memory && touch.bytes == tile.bytes &&
           is_whole_operand(event, touch);
  });
}

bool Chain::holds(uint32_t count) const {
  const auto run = std::ranges::lower_bound(runs_, count, {}, &Run::second);
  return run != runs_.end() && run->first <= count;
}

void Chain::add(const Chain& other, uint32_t first, uint32_t last) {
  runs_.insert(runs_.end(), other.runs_.begin(), other.runs_.end());
  runs_.emplace_back(first, last);
}

void Chain::tidy(uint32_t finished) {
  if (!std::ranges::is_sorted(runs_)) std::ranges::sort(runs_);
  std::size_t kept = 0;
  for (const Run& run : runs_) {
    if (run.second <= finished) continue;
    if (kept > 0 && run.first <= runs_[kept - 1].second + 1) {
      runs_[kept - 1].second = std::max(runs_[kept - 1].second, run.second);
    } else {
      runs_[kept++] = run;
    }
  }
  runs_.resize(kept);
  if (kept <= kMaxRuns) return;
  runs_[kept - kMaxRuns].first = runs_.front().first;
  runs_.erase(runs_.begin(), runs_.end() - kMaxRuns);
}

const Chain& VectorChains::add(const Event& event, uint32_t finished) {
  latest_.runs_.clear();
  std::erase_if(results_, [&](const Result& result) {
    if (result.writer <= finished) return true;
    bool is_read = false;
    bool is_overwritten = false;
    for (const ByteAccess& touch : event.touches) {
      const isa::StridedRange& tile = result.tile.bytes;
      if (touch.bytes.begin >= tile.end() || touch.bytes.end() <= tile.begin) continue;
      is_read = is_read || (event.barrier_facts.is_in_step(touch.operand) && is_read_of(touch, result.tile));
      is_overwritten = is_overwritten || (writes(touch.role) && first_overlap(touch.bytes, tile));
    }
    if (is_read) latest_.add(result.chain, result.writer, result.writer);
    return is_overwritten;
  });
  if (latest_.runs_.size() > 1) latest_.tidy(finished);
  // An element-wise op writes only dst, and any other op follows nothing.
  for (const ByteAccess& touch : event.touches) {
    if (writes(touch.role) && is_long_tile(touch.bytes) && is_whole_operand(event, touch))
      results_.push_back({touch, event.epoch.count, latest_});
  }
  return latest_;
}

}  // namespace ptosim::sim
