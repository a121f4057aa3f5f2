#include "sim/check/access_log.hpp"

#include <boost/container_hash/hash.hpp>
#include <tuple>

namespace ptosim::sim {
namespace {

using isa::Role;

constexpr int64_t kEventsBeforeRecent = 64;
constexpr std::size_t kMaxRecentConflicts = 256;

bool is_in_gm(const ByteAccess& touch) { return touch.memory.space == isa::Space::Gm; }

}  // namespace

EventPtr Conflict::earlier_event() const {
  if (kept != nullptr) return *kept;
  const auto event = isa::make_counted<Event>(Event{.origin = {earlier.site},
                                                    .core = earlier.core,
                                                    .pipe = earlier.pipe,
                                                    .path = earlier.path,
                                                    .epoch = earlier.epoch,
                                                    .touches = {earlier_touch}});
  archive->complete(*event);
  return event;
}

bool roles_conflict(Role a, Role b) { return (writes(a) || writes(b)) && (a != Role::Atomic || b != Role::Atomic); }

std::size_t AccessLog::KindHash::operator()(const Kind& kind) const {
  std::size_t hash = std::hash<const SourceOp*>()(kind.actor.site) + isa::index_of(kind.role);
  for (const int64_t number : {kind.run, kind.count, int64_t{kind.actor.epoch.core}}) boost::hash_combine(hash, number);
  return hash;
}

uint32_t AccessLog::number_of(const Kind& kind) {
  const uint64_t key = std::hash<const SourceOp*>()(kind.actor.site) + kind.operand;
  uint32_t& recent = recent_kinds_[isa::slot_of_hash(key, kRecentKindBits)];
  if (recent < kinds_.size() && kinds_[recent] == kind) return recent;
  const auto [found, is_new] = kind_numbers_.try_emplace(kind, kinds_.size());
  if (is_new) kinds_.push_back(kind);
  return recent = found->second;
}

void AccessLog::pack() {
  for (auto& entry : memories_) {
    entry.second.reads.pack();
    entry.second.writes.pack();
  }
}

void AccessLog::renew(Recent& recent, const ByteAccess& touch, uint64_t rest) {
  recent = {touch.bytes, rest, &log_of(touch.memory)};
}

void AccessLog::set_aside(Slot& slot) {
  if (!slot.earlier) slot.earlier = std::make_unique<History>();
  std::list<Kept>& touches = slot.earlier->touches;
  const auto [place, is_new] = slot.earlier->by_op.try_emplace(key_of(*slot.latest.event));
  if (is_new) place->second = touches.emplace(touches.begin());
  touches.splice(touches.begin(), touches, place->second);
  touches.front() = std::move(slot.latest);
}

std::pair<RangeIndex::Entry*, bool> AccessLog::entry_for(const ByteAccess& touch, const Kind& kind) {
  const auto identity = [](const Kind& of) {
    return std::tie(of.run, of.count, of.actor.epoch.core, of.actor.epoch.track, of.role, of.rank);
  };
  PerMemory& memory = log_of(touch.memory);
  const auto [entry, is_new] =
      (writes(touch.role) ? memory.writes : memory.reads).place(touch.bytes, [&](uint32_t other) {
        return identity(kinds_[other]) <=> identity(kind);
      });
  if (is_new) {
    entry->kind = number_of(kind);
    ++memory.size;
    size_in_gm_ += is_in_gm(touch) ? 1 : 0;
  }
  return {entry, is_new};
}

bool AccessLog::insert_archived(const Event& event, const ByteAccess& touch) {
  Kind kind{touch.bytes.run, touch.bytes.count, touch.role, touch.operand, 0, event.actor()};
  kind.actor.epoch.count = 0;
  for (; kind.rank < kArchivedOps; ++kind.rank) {
    const auto [entry, is_new] = entry_for(touch, kind);
    if (!is_new && kinds_[entry->kind] != kind) continue;
    entry->value = event.epoch.count;
    return true;
  }
  return false;
}

uint32_t AccessLog::insert(const EventPtr& event, const ByteAccess& touch) {
  const auto [entry, is_new] = entry_for(touch, {touch.bytes.run,
                                                 touch.bytes.count,
                                                 touch.role,
                                                 0,
                                                 kArchivedOps,
                                                 {.epoch = {event->epoch.core, event->epoch.track}}});
  std::vector<Slot>& kept = log_of(touch.memory).kept;
  if (is_new) {
    entry->value = kept.size();
    kept.emplace_back();
  }
  put(kept[entry->value], event, touch, key_of(*event));
  return entry->value;
}

void AccessLog::add(const EventPtr& event) {
  if (++events_ == kEventsBeforeRecent) recent_.resize(1 << kRecentBits);
  const bool is_archived = archive_ != nullptr && event->pipe != isa::Pipe::V &&
                           std::ranges::any_of(event->touches, is_in_gm) && archive_->add(*event);
  for (const ByteAccess& touch : event->touches) {
    Recent* recent = recent_for(touch, event->epoch);
    if (recent == nullptr) {
      if (!is_archived || !is_in_gm(touch) || !insert_archived(*event, touch)) insert(event, touch);
    } else if (recent->own) {
      put(recent->memory->kept[*recent->own], event, touch, key_of(*event));
    } else {
      recent->own = insert(event, touch);
    }
  }
}

void AccessLog::forget_gm() {
  std::erase_if(memories_, [](const auto& entry) { return entry.first.space == isa::Space::Gm; });
  size_in_gm_ = 0;
}

void AccessLog::search(const ByteAccess& touch, const Visit& visit, Recent* recent) {
  const auto found = memories_.find(touch.memory);
  if (found == memories_.end()) return;
  PerMemory& memory = found->second;
  if (budget_.is_spent()) pack();
  if (recent != nullptr) recent->conflicts.clear();
  const auto meet = [&](const RangeIndex::Entry& entry, int64_t begin, int64_t pitch) {
    const Kind& kind = kinds_[entry.kind];
    if (!roles_conflict(kind.role, touch.role)) return;
    const bool is_kept = kind.actor.site == nullptr;
    const isa::StridedRange bytes = is_kept
                                        ? memory.kept[entry.value].latest.touch->bytes
                                        : isa::StridedRange{begin, kind.run, kind.count, kind.count > 1 ? pitch : 0};
    const std::optional<isa::ByteRange> common = first_overlap(bytes, touch.bytes);
    if (!common) return;
    if (recent != nullptr && recent->conflicts.size() < kMaxRecentConflicts)
      recent->conflicts.emplace_back(entry.value, *common);
    if (is_kept) return visit_slot(memory.kept[entry.value], touch, *common, visit);
    EventSummary actor = kind.actor;
    actor.epoch.count = entry.value;
    visit({actor, {touch.memory, bytes, kind.role, kind.operand}, touch, *common, nullptr, archive_});
  };
  memory.writes.search(touch.bytes, meet);
  if (writes(touch.role)) memory.reads.search(touch.bytes, meet);
  if (recent != nullptr) recent->searched_at = recent->conflicts.size() < kMaxRecentConflicts ? memory.size : -1;
}

}  // namespace ptosim::sim
