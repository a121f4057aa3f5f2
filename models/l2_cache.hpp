// The contents of the L2 cache, from which the timing model tells hits from misses.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <unordered_map>

#include "isa/support/hash.hpp"

namespace ptosim::models {

/// Tracks which lines L2 holds, and evicts the least recently used. Each line records the generation in which it was
/// last used, so an access has no list to reorder.
class L2Cache {
 public:
  /// The state of one cache line. It is in L2 unless its generation has been evicted.
  struct Line {
    uint32_t generation : 31 = 0;
    uint32_t is_dirty : 1 = 0;
    uint32_t arrives_at = 0;  // The low bits of the cycle in which its latest read from HBM ends.
  };

  explicit L2Cache(int64_t capacity_lines);

  /// Calls `visit(line, number, count)` for the lines from `first` up to `end`. One call may stand for `count`
  /// consecutive lines in the same state.
  template <typename Visit>
  [[gnu::always_inline]] void for_each(uint64_t first, uint64_t end, const Visit& visit) {
    while (first < end) {
      Page& page = book_of(first / kBookLines).pages[first % kBookLines / kPageLines];
      const uint64_t stop = std::min(end, first - first % kPageLines + kPageLines);
      if (!page.lines && stop - first == kPageLines) {
        visit(page.all, first, int64_t{kPageLines});
        first = stop;
        continue;
      }
      if (!page.lines) split(page);
      for (; first < stop; ++first) visit((*page.lines)[first % kPageLines], first, int64_t{1});
    }
  }

  /// Makes the lines the most recently used, and returns whether they were already in L2.
  bool touch(Line& line, int64_t count, bool writes) {
    const bool hits = line.generation >= oldest_;
    if (hits && line.generation == newest_ && (line.is_dirty != 0 || !writes)) return true;
    if (hits) leave(line, count);
    const uint32_t is_dirty = writes || (hits && line.is_dirty != 0) ? 1 : 0;
    line = {newest_, is_dirty, line.arrives_at};
    generations_.back().lines += count;
    generations_.back().dirty += is_dirty * count;
    resident_ += count;
    return hits;
  }

  /// Evicts the lines that exceed the capacity, and returns how many of them must be written back to HBM.
  int64_t make_room();

 private:
  static constexpr uint64_t kPageLines = 32;
  static constexpr uint64_t kBookPages = 32;
  static constexpr uint64_t kBookLines = kBookPages * kPageLines;
  static constexpr int kOpenBits = 6;

  /// A run of consecutive lines. They share the state `all` until an access covers only some of them.
  struct Page {
    Line all;
    std::unique_ptr<std::array<Line, kPageLines>> lines;
  };
  /// A run of consecutive pages, which is the unit of allocation.
  struct Book {
    uint64_t number = 0;
    int64_t used_in = 0;  // The value of `sweeps_` when it was last used.
    std::array<Page, kBookPages> pages;
  };
  /// How many lines in L2 were last used in one generation, and how many of them are dirty.
  struct Generation {
    int64_t lines = 0;
    int64_t dirty = 0;
  };

  Book& book_of(uint64_t number) {
    Book*& book = open_[isa::slot_of_hash(number, kOpenBits)];
    if (book == nullptr || book->number != number) book = &open(number);
    return *book;
  }
  Book& open(uint64_t number);
  void split(Page& page);
  void leave(const Line& line, int64_t count);
  void sweep();

  int64_t capacity_;
  int64_t resident_ = 0;
  std::deque<Generation> generations_{1};
  uint32_t oldest_ = 1;
  uint32_t newest_ = 1;
  std::unordered_map<uint64_t, Book> books_;
  std::array<Book*, 1 << kOpenBits> open_{};  // A lookup cache of books used since the latest sweep.
  int64_t sweeps_ = 0;
  std::size_t bytes_ = 0;  // The host memory that the books and their split pages take.
  std::size_t sweep_at_bytes_;
};

}  // namespace ptosim::models
