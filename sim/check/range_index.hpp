// An index of strided ranges of bytes by address.
#pragma once

#include <algorithm>
#include <map>

#include "isa/types/footprint.hpp"
#include "sim/support/sorted_rows.hpp"

namespace ptosim::sim {

/// A set of ranges in one memory. The time to find those that may overlap a range depends only on its neighbours.
class RangeIndex {
 public:
  /// One range in the index. `order` is its sort key, and the owner decides what `kind` and `value` mean.
  struct Entry {
    int64_t order = 0;
    uint32_t kind = 0;
    uint32_t value = 0;
  };

  explicit RangeIndex(RowBudget& budget) : budget_(budget) {}

  /// Returns the range's entry, which it adds if there is none, and whether it is new. Among entries with the same
  /// start, `compare` orders an entry's kind against the range's. The pointer is valid until the next call.
  template <typename Compare>
  std::pair<Entry*, bool> place(const isa::StridedRange& range, Compare compare) {
    const Shape shape = Shape::of(range);
    Shelf& shelf = shelves_.try_emplace(shape, budget_).first->second;
    shelf.hull = {std::min(shelf.hull.begin, range.begin), std::max(shelf.hull.end, range.end())};
    const int64_t order = shape.order_of(range.begin);
    const Position at = shelf.first_not(
        [&](const Entry& entry) { return entry.order < order || (entry.order == order && compare(entry.kind) < 0); });
    if (Entry* found = shelf.at(at); found != nullptr && found->order == order && compare(found->kind) == 0)
      return {found, false};
    return {&shelf.insert(at, {order}), true};
  }

  /// Calls `visit(entry, begin, pitch)` for every range that may meet this one.
  template <typename Visit>
  void search(const isa::StridedRange& range, Visit visit) {
    for (auto& [shape, shelf] : shelves_) {
      if (range.begin >= shelf.hull.end || range.end() <= shelf.hull.begin) continue;
      const Area area = shape.area_around(range);
      Position at = shelf.seek(shape.order_at(area.first_band, 0));
      while (const Entry* entry = shelf.at(at)) {
        const auto [band, column, begin] = shape.place_of(entry->order);
        if (band > area.last_band) break;
        if (column >= area.end_column) {
          at = shelf.seek(shape.order_at(band + 1, 0));
        } else if (column < area.first_column && column >= area.end_column - shape.pitch) {
          at = shelf.seek(shape.order_at(band, area.first_column));
        } else {
          visit(*entry, begin, shape.pitch);
          at = shelf.after(at);
        }
      }
    }
  }

  void pack() {
    for (auto& entry : shelves_) entry.second.pack();
  }

 private:
  /// The bands and columns in which a range must start to overlap a given range. The columns may wrap around the pitch.
  struct Area {
    int64_t first_band;
    int64_t last_band;
    int64_t first_column;
    int64_t end_column;
  };

  /// A class of ranges with about the same size and exactly the same pitch. Seen as rectangles in a matrix with that
  /// row pitch, they are sorted by band of rows and then by column, which keeps the column blocks of one tensor apart.
  struct Shape {
    /// Where a range starts: its band, its column and its address.
    struct Place {
      int64_t band;
      int64_t column;
      int64_t begin;
    };

    static Shape of(const isa::StridedRange& range);
    int64_t order_at(int64_t band, int64_t column) const { return (band * pitch + column) << row_bits; }
    int64_t order_of(int64_t begin) const;
    Place place_of(int64_t order) const;
    Area area_around(const isa::StridedRange& range) const;
    auto operator<=>(const Shape&) const = default;

    int64_t pitch;
    int64_t max_run;
    int row_bits;  // A band has 2 to the power of this many rows.
  };

  /// The sorted entries of one Shape, and the range of bytes that spans them all.
  struct Shelf : SortedRows<Entry> {
    using SortedRows::SortedRows;

    Position seek(int64_t order) {
      return first_not([order](const Entry& entry) { return entry.order < order; });
    }

    isa::ByteRange hull{INT64_MAX, INT64_MIN};
  };
  using Position = Shelf::Position;

  RowBudget& budget_;
  std::map<Shape, Shelf> shelves_;
};

}  // namespace ptosim::sim
