#include "sim/api/clock.hpp"

#include <algorithm>
#include <utility>

namespace ptosim::sim {
namespace {

void raise(Clock::Counts& counts, const Clock::Counts& by) {
  for (std::size_t i = 0; i < counts.size(); ++i) counts[i] = std::max(counts[i], by[i]);
}

}  // namespace

Clock Clock::join_all(const std::vector<const Clock*>& clocks) {
  ByCore cores;
  const ByCore* last = nullptr;
  for (const Clock* clock : clocks) {
    const ByCore* others = clock->others_.get();
    cores.resize(std::max({cores.size(), others != nullptr ? others->size() : 0, clock->core_ + std::size_t{1}}));
    raise(cores[clock->core_], clock->own_);
    if (others == nullptr || std::exchange(last, others) == others) continue;
    for (std::size_t core = 0; core < others->size(); ++core) raise(cores[core], (*others)[core]);
  }
  Clock result(clocks.front()->core_);
  result.own_ = cores[result.core_];
  result.others_ = isa::make_counted<ByCore>(std::move(cores));
  return result;
}

void Clock::adopt(const Clock& all) {
  others_ = all.others_;
  own_ = (*others_)[core_];
}

Clock Clock::least_join(const std::vector<const Clock*>& clocks, std::size_t count) {
  Clock result(clocks.front()->core_);
  ByCore cores(result.core_ + 1);
  for (const Clock* clock : clocks)
    cores.resize(std::max<std::size_t>(
        {cores.size(), clock->others_ ? clock->others_->size() : 0, clock->core_ + std::size_t{1}}));
  std::vector<uint32_t> values(clocks.size());
  for (int core = 0; core < std::ssize(cores); ++core) {
    for (std::size_t track = 0; track < kTrackCount; ++track) {
      std::ranges::transform(clocks, values.begin(),
                             [&](const Clock* clock) { return clock->count(core, static_cast<Track>(track)); });
      std::ranges::sort(values);
      cores[core][track] = values[count - 1];
    }
  }
  result.own_ = cores[result.core_];
  result.others_ = isa::make_counted<ByCore>(std::move(cores));
  return result;
}

void Clock::join(const Clock& other) {
  const bool same_core = other.core_ == core_;
  if (same_core) raise(own_, other.own_);
  if (same_core && (!other.others_ || other.others_ == others_)) return;

  ByCore merged = others_ ? ByCore(*others_) : ByCore();
  const auto raise_core = [&](std::size_t core, const Counts& by) {
    if (merged.size() <= core) merged.resize(core + 1);
    raise(merged[core], by);
  };
  for (std::size_t core = 0; other.others_ && core < other.others_->size(); ++core) {
    raise_core(core, (*other.others_)[core]);
  }
  if (!same_core) raise_core(other.core_, other.own_);
  if (core_ < std::ssize(merged)) raise(own_, merged[core_]);
  // Sharing the other clock's entries lets the next join of the two clocks return early.
  const bool same_entries = other.others_ && merged == *other.others_;
  others_ = same_entries ? other.others_ : isa::make_counted<ByCore>(std::move(merged));
}

}  // namespace ptosim::sim
