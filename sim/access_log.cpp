#include "sim/access_log.hpp"

#include <bit>

namespace ptosim::sim {
namespace {

using isa::Role;

int64_t power_of_two_from(int64_t value) { return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(value))); }

}  // namespace

bool roles_conflict(Role a, Role b) { return (writes(a) || writes(b)) && (a != Role::Atomic || b != Role::Atomic); }

AccessLog::Shape AccessLog::Shape::of(const isa::Stripe& stripe) {
  const int64_t max_run = power_of_two_from(stripe.run);
  return {stripe.count == 1 ? max_run : stripe.stride, max_run, power_of_two_from(stripe.count)};
}

void AccessLog::add(const EventPtr& event) {
  for (const Touch& touch : event->touches) {
    const isa::Stripe& bytes = touch.bytes;
    const Shape shape = Shape::of(bytes);
    const Key key{bytes.begin / shape.pitch / shape.max_rows,
                  bytes.begin % shape.pitch,
                  {bytes.begin, bytes.run, bytes.count, event->mark.core, event->mark.track, touch.role}};
    PerMemory& memory = memories_[touch.memory];
    (writes(touch.role) ? memory.writes : memory.reads)[shape].insert_or_assign(key, Entry{event, &touch});
  }
}

void AccessLog::for_each_conflict(const Event& event, const std::function<void(const Conflict&)>& visit) const {
  for (const Touch& touch : event.touches) for_each_conflict(touch, visit);
}

void AccessLog::for_each_conflict(const Touch& touch, const std::function<void(const Conflict&)>& visit) const {
  const auto memory = memories_.find(touch.memory);
  if (memory == memories_.end()) return;
  search(memory->second.writes, touch, visit);
  if (writes(touch.role)) search(memory->second.reads, touch, visit);
}

void AccessLog::search(const Shelves& shelves, const Touch& touch, const std::function<void(const Conflict&)>& visit) {
  const isa::Stripe& bytes = touch.bytes;
  for (const auto& [shape, entries] : shelves) {
    const int64_t band_bytes = shape.pitch * shape.max_rows;
    const int64_t reach = (shape.max_rows - 1) * shape.pitch + shape.max_run - 1;
    const int64_t first_band = std::max<int64_t>(bytes.begin - reach, 0) / band_bytes;
    const int64_t last_band = (bytes.end() - 1) / band_bytes;
    // The columns in which an entry that meets the touch can start. They may wrap around the pitch.
    const int64_t width = bytes.stride % shape.pitch == 0 ? bytes.run : bytes.end() - bytes.begin;
    const int64_t columns = std::min(width + shape.max_run - 1, shape.pitch);
    const int64_t first_column = ((bytes.begin - shape.max_run + 1) % shape.pitch + shape.pitch) % shape.pitch;
    const int64_t wrapped_columns = first_column + columns - shape.pitch;

    auto entry = entries.lower_bound({first_band, 0});
    while (entry != entries.end() && entry->first.band <= last_band) {
      const Key& key = entry->first;
      if (key.column >= first_column + columns) {
        entry = entries.lower_bound({key.band + 1, 0});
      } else if (key.column < first_column && key.column >= wrapped_columns) {
        entry = entries.lower_bound({key.band, first_column});
      } else {
        const Touch& earlier = *entry->second.touch;
        const auto common =
            roles_conflict(earlier.role, touch.role) ? first_overlap(earlier.bytes, bytes) : std::nullopt;
        if (common) visit({entry->second.event, earlier, touch, *common});
        ++entry;
      }
    }
  }
}

}  // namespace ptosim::sim
