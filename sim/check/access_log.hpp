// The log of past accesses to memory, in which a new access finds those that it conflicts with.
#pragma once

#include <functional>
#include <list>
#include <unordered_map>

#include "isa/support/hash.hpp"
#include "sim/check/event_archive.hpp"
#include "sim/check/range_index.hpp"
#include "sim/check/vector_chains.hpp"

namespace ptosim::sim {

/// Two touches of common bytes, of which at least one writes. They race unless something orders them.
struct Conflict {
  EventSummary earlier;
  const ByteAccess& earlier_touch;
  const ByteAccess& touch;
  isa::ByteRange bytes;
  const EventPtr* kept = nullptr;
  const EventArchive* archive = nullptr;

  /// Returns the earlier event. If it must be rebuilt from the archive, that is slow, and the result has only the
  /// conflicting touch and no signal.
  EventPtr earlier_event() const;
};

/// Whether two touches with these roles need an order when they share a byte.
bool roles_conflict(isa::Role a, isa::Role b);

/// The touches so far, indexed by address. Touches of one pipe with the same role and bytes share a slot, with the
/// latest in front, because whatever is ordered after the latest is ordered after them all.
class AccessLog {
 public:
  /// With an archive, the log serves reports of races, and a slot remembers the latest touch of each op. A touch of GM
  /// then does not keep its event alive, except on the vector pipe, whose rules look at all of an event's touches.
  explicit AccessLog(EventArchive* archive, RowBudget budget = {}) : archive_(archive), budget_(budget) {}
  AccessLog() = default;
  AccessLog(const AccessLog&) = delete;
  AccessLog& operator=(const AccessLog&) = delete;

  /// Calls `visit` for each conflict with the log. Both overloads visit only the latest touch of each slot.
  template <typename Visitor>
  void for_each_conflict(const ByteAccess& touch, const Visitor& visit) {
    search(touch, only_latest(visit), nullptr);
  }
  template <typename Visitor>
  void for_each_conflict(const Event& event, const Visitor& visit) {
    for (const ByteAccess& touch : event.touches)
      visit_conflicts(touch, event.epoch, only_latest(visit), [](const Epoch&) { return false; });
  }
  /// Visits an event's conflicts and then adds the event, in less time than two calls would take. It may leave out
  /// conflicts with events for whose epoch `harmless` returns true. It goes back through a slot's earlier ops for as
  /// long as `visit` returns true.
  template <typename Visitor, typename Harmless>
  void check_and_add(const EventPtr& event, const Visitor& visit, const Harmless& harmless) {
    std::array<Slot*, isa::kMaxOperands> places;
    std::size_t known = 0;
    for (const ByteAccess& touch : event->touches) {
      Recent* recent = visit_conflicts(touch, event->epoch, visit, harmless);
      if (recent != nullptr && recent->own && known < places.size())
        places[known++] = &recent->memory->kept[*recent->own];
    }
    if (known < event->touches.size()) return add(event);
    const OpKey key = key_of(*event);
    for (std::size_t i = 0; i < known; ++i) put(*places[i], event, event->touches[i], key);
  }
  void add(const EventPtr& event);
  /// Returns how many touches of GM the log holds.
  int64_t size_in_gm() const { return size_in_gm_; }
  void forget_gm();

 private:
  static constexpr int kRecentBits = 9;
  static constexpr int kRecentKindBits = 6;

  /// Up to this many ops with the same touch of GM each get an index entry, which packs well. Any more share a slot.
  static constexpr uint8_t kArchivedOps = 8;

  using Visit = std::function<bool(const Conflict&)>;

  /// The fields that many index entries have in common, stored once. The actor has a site only if the event is in the
  /// archive, and its epoch never has a count.
  struct Kind {
    int64_t run = 0;
    int64_t count = 0;
    isa::Role role = isa::Role::Read;
    uint8_t operand = 0;
    uint8_t rank = 0;  // Its position among the ops with this touch; not a device.
    EventSummary actor;

    bool operator==(const Kind&) const = default;
  };
  struct KindHash {
    std::size_t operator()(const Kind& kind) const;
  };
  /// A touch whose event the log keeps alive.
  struct Kept {
    EventPtr event;
    const ByteAccess* touch = nullptr;
    Epoch epoch;  // A copy of the event's epoch, which is quicker to reach.
  };
  /// The identity of an op within a slot: its site, and the address of the long tile that it writes if it can be a link
  /// of a vector chain, or else -1.
  using OpKey = std::pair<const SourceOp*, int64_t>;
  /// The latest touch of each earlier op of a slot.
  struct History {
    std::list<Kept> touches;  // The latest first.
    std::map<OpKey, std::list<Kept>::iterator> by_op;
  };
  /// The touches of one pipe with the same role and bytes.
  struct Slot {
    Kept latest;
    std::unique_ptr<History> earlier;  // Null until a second op has used the slot.
  };
  /// The log of one memory. The value of an index entry is its slot's position in `kept` or, for an archived event, the
  /// count of its epoch.
  struct PerMemory {
    explicit PerMemory(RowBudget& budget) : reads(budget), writes(budget) {}

    RangeIndex reads;
    RangeIndex writes;
    std::vector<Slot> kept;
    int64_t size = 0;
  };
  /// The cached result of a search for one on-chip touch. A loop touches the same tiles on every trip, and meets the
  /// same entries for as long as their memory gets no new entry.
  struct Recent {
    isa::StridedRange bytes;
    uint64_t rest = 0;  // The memory, the core, the track and the role.
    PerMemory* memory = nullptr;
    int64_t searched_at = -1;  // The number of entries that the memory had at the search.
    isa::RecycledVector<std::pair<uint32_t, isa::ByteRange>> conflicts;
    std::optional<uint32_t> own;  // The slot of the touch itself, once it has one.
  };

  static Conflict conflict_with(const Kept& kept, const ByteAccess& touch, isa::ByteRange bytes) {
    return {kept.event->actor(), *kept.touch, touch, bytes, &kept.event};
  }
  template <typename Visitor>
  static auto only_latest(const Visitor& visit) {
    return [&visit](const Conflict& conflict) {
      visit(conflict);
      return false;
    };
  }
  template <typename Visitor>
  static void visit_slot(const Slot& slot, const ByteAccess& touch, isa::ByteRange bytes, const Visitor& visit) {
    if (!visit(conflict_with(slot.latest, touch, bytes)) || !slot.earlier) return;
    for (const Kept& kept : slot.earlier->touches) {
      if (!visit(conflict_with(kept, touch, bytes))) return;
    }
  }
  static OpKey key_of(const Event& event) {
    return {event.origin.site, passes_long_tile_on(event) ? event.touches.front().bytes.begin : -1};
  }
  void put(Slot& slot, const EventPtr& event, const ByteAccess& touch, const OpKey& key) {
    // Ops that pass on no long tile need only their sites compared.
    const Event* old = slot.latest.event.get();
    if (old != nullptr && (old->origin.site != key.first || (key.second >= 0 && key_of(*old) != key)) &&
        archive_ != nullptr)
      set_aside(slot);
    slot.latest.event = event;
    slot.latest.touch = &touch;
    slot.latest.epoch = event->epoch;
  }
  /// Moves the slot's latest touch into its history.
  static void set_aside(Slot& slot);
  template <typename Visitor, typename Harmless>
  Recent* visit_conflicts(const ByteAccess& touch, const Epoch& epoch, const Visitor& visit, const Harmless& harmless) {
    Recent* recent = recent_for(touch, epoch);
    if (recent == nullptr || recent->searched_at != recent->memory->size) {
      search(touch, std::cref(visit), recent);
      return recent;
    }
    for (const auto& [number, bytes] : recent->conflicts) {
      const Slot& slot = recent->memory->kept[number];
      if (!harmless(slot.latest.epoch)) visit_slot(slot, touch, bytes, visit);
    }
    return recent;
  }
  /// Returns the cache entry for a touch. It is null for GM, and while the log has too few events to gain from a cache.
  Recent* recent_for(const ByteAccess& touch, const Epoch& epoch) {
    if (touch.memory.space == isa::Space::Gm || recent_.empty()) return nullptr;
    const uint64_t rest =
        touch.memory.number() << 32 | epoch.core << 8 | isa::index_of(epoch.track) << 4 | index_of(touch.role);
    Recent& recent =
        recent_[isa::slot_of_hash((touch.bytes.begin << 12) + (touch.bytes.run << 40) + rest, kRecentBits)];
    if (recent.rest != rest || recent.bytes != touch.bytes) renew(recent, touch, rest);
    return &recent;
  }
  void renew(Recent& recent, const ByteAccess& touch, uint64_t rest);
  void search(const ByteAccess& touch, const Visit& visit, Recent* recent);
  /// Returns the index entry for a touch, and whether it is new. The caller must set the value of a new entry.
  std::pair<RangeIndex::Entry*, bool> entry_for(const ByteAccess& touch, const Kind& kind);
  /// Adds a touch of an archived event. Returns false if other ops have taken all the entries for such a touch.
  bool insert_archived(const Event& event, const ByteAccess& touch);
  /// Puts a touch in its slot, and returns the number of the slot.
  uint32_t insert(const EventPtr& event, const ByteAccess& touch);
  uint32_t number_of(const Kind& kind);
  PerMemory& log_of(MemoryId memory) { return memories_.try_emplace(memory, budget_).first->second; }
  void pack();

  EventArchive* archive_ = nullptr;
  RowBudget budget_;
  std::map<MemoryId, PerMemory> memories_;
  std::vector<Kind> kinds_;
  std::unordered_map<Kind, uint32_t, KindHash> kind_numbers_;
  std::array<uint32_t, 1 << kRecentKindBits> recent_kinds_{};  // A small cache in front of `kind_numbers_`.
  std::vector<Recent> recent_;
  int64_t events_ = 0;
  int64_t size_in_gm_ = 0;
};

}  // namespace ptosim::sim
