#pragma once

#include <functional>
#include <map>
#include <tuple>

#include "sim/event.hpp"

namespace ptosim::sim {

/// Two touches of common bytes, of which at least one writes.
struct Conflict {
  const EventPtr& earlier;
  const Touch& earlier_touch;
  const Touch& touch;
  isa::ByteRange bytes;
};

/// Whether two touches with these roles need an order when they share a byte.
bool roles_conflict(isa::Role a, isa::Role b);

/// The touches so far, indexed by address, so that finding an event's conflicts costs time for its neighbours only.
/// A touch replaces its pipe's earlier one of the same role and bytes: what follows the later follows both.
class AccessLog {
 public:
  void for_each_conflict(const Event& event, const std::function<void(const Conflict&)>& visit) const;
  void for_each_conflict(const Touch& touch, const std::function<void(const Conflict&)>& visit) const;
  void add(const EventPtr& event);

 private:
  /// Stripes of about one size and exactly one pitch. Seen as rectangles in a matrix with that row pitch, they are
  /// sorted by band of rows and then by column, which keeps the column blocks of one tensor apart.
  struct Shape {
    int64_t pitch;
    int64_t max_run;
    int64_t max_rows;

    static Shape of(const isa::Stripe& stripe);
    auto operator<=>(const Shape&) const = default;
  };
  struct Key {
    int64_t band;
    int64_t column;
    std::tuple<int64_t, int64_t, int64_t, int, Track, isa::Role> identity;

    auto operator<=>(const Key&) const = default;
  };
  struct Entry {
    EventPtr event;
    const Touch* touch;
  };
  using Entries = std::map<Key, Entry>;
  using Shelves = std::map<Shape, Entries>;

  static void search(const Shelves& shelves, const Touch& touch, const std::function<void(const Conflict&)>& visit);

  struct PerMemory {
    Shelves reads;
    Shelves writes;
  };
  std::map<MemoryId, PerMemory> memories_;
};

}  // namespace ptosim::sim
