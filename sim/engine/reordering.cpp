#include "sim/engine/reordering.hpp"

#include <algorithm>
#include <utility>

namespace ptosim::sim {
namespace {

// Each held operation takes about a KiB of the host's memory.
constexpr std::size_t kMaxHeld = 1 << 16;
constexpr uint64_t kArrivalsPerRandomRelease = 8;

}  // namespace

void Reordering::submit(const EventPtr& event, const Clock& before, bool is_urgent, std::function<void()> effect) {
  const Epoch& epoch = event->epoch;
  Held held{event, before, epoch.count - 1, {}, ++arrivals_, std::move(effect)};
  for (auto [racing, end] = same_pipe_races_.equal_range(event->origin.site); racing != end; ++racing) {
    const auto latest = latest_of_site_.find({racing->second, epoch.core});
    if (latest != latest_of_site_.end() && latest->second.track == epoch.track && !before.covers(latest->second))
      held.own_track_to = std::min(held.own_track_to, latest->second.count - 1);
  }
  if (!same_pipe_races_.empty()) latest_of_site_[{event->origin.site, epoch.core}] = epoch;
  if (event->adds_to) held.previous_add = std::exchange(latest_add_[*event->adds_to], epoch);

  ++count_;
  const Held& kept = held_[{epoch.core, epoch.track}].emplace(epoch.count, std::move(held)).first->second;
  if (is_urgent ||
      std::ranges::any_of(event->touches, [&](const ByteAccess& touch) { return meets_a_signal_word(touch); }))
    release(kept);
  if (is_random_ && count_ > 0 && random_() % kArrivalsPerRandomRelease == 0) release(pick());
  if (count_ >= kMaxHeld) finish();
}

bool Reordering::meets_a_signal_word(const ByteAccess& touch) const {
  if (touch.memory.space != isa::Space::Gm) return false;
  return std::any_of(signal_words_.lower_bound({touch.memory.index, touch.bytes.begin - kSignalWordBytes + 1}),
                     signal_words_.lower_bound({touch.memory.index, touch.bytes.end()}), [&](const auto& word) {
                       return first_overlap(touch.bytes, {word.second, kSignalWordBytes}).has_value();
                     });
}

const Reordering::Held* Reordering::predecessor_of(const Held& held) {
  const Held* chosen = nullptr;
  uint64_t candidates = 0;
  for (const auto& [id, operations] : held_) {
    const Epoch track{id.first, id.second};
    uint32_t needed = held.before.count(track.core, track.track);
    if (track.track == track_of(isa::Pipe::S)) needed = std::max(needed, held.before.count(track.core, Track::Reads));
    if (held.event && held.event->epoch.shares_track(track)) needed = std::max(needed, held.own_track_to);
    if (held.previous_add.shares_track(track)) needed = std::max(needed, held.previous_add.count);
    const auto end = operations.upper_bound(needed);
    if (end == operations.begin()) continue;
    const Held& last = std::prev(end)->second;
    if (is_random_ ? random_() % ++candidates == 0 : chosen == nullptr || last.arrival > chosen->arrival)
      chosen = &last;
  }
  return chosen;
}

void Reordering::release(const Held& wanted) {
  for (std::vector<const Held*> stack{&wanted}; !stack.empty();) {
    if (const Held* predecessor = predecessor_of(*stack.back())) {
      stack.push_back(predecessor);
      continue;
    }
    const Epoch epoch = stack.back()->event->epoch;
    stack.pop_back();
    const auto track = held_.find({epoch.core, epoch.track});
    const auto node = track->second.extract(epoch.count);
    if (track->second.empty()) held_.erase(track);
    --count_;
    node.mapped().effect();
  }
}

const Reordering::Held& Reordering::pick() {
  if (!is_random_) {
    const auto arrival = [](const auto& track) { return track.second.rbegin()->second.arrival; };
    return std::ranges::max_element(held_, {}, arrival)->second.rbegin()->second;
  }
  const auto& operations = std::next(held_.begin(), static_cast<int64_t>(random_() % held_.size()))->second;
  const uint32_t first = operations.begin()->first;
  return operations.lower_bound(first + random_() % (operations.rbegin()->first - first + 1))->second;
}

void Reordering::catch_up(const Clock& clock) {
  const Held point{.before = clock};
  while (const Held* predecessor = predecessor_of(point)) release(*predecessor);
}

bool Reordering::finish() {
  const bool any = count_ > 0;
  while (count_ > 0) release(pick());
  return any;
}

}  // namespace ptosim::sim
