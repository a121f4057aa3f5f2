#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <unordered_map>

#include "isa/support/hash.hpp"

namespace ptosim::models {

/// Which lines L2 holds. It drops the least recently used, by generations, so that a touch moves nothing in a list.
class L2Cache {
 public:
  struct Line {
    uint32_t generation : 31 = 0;
    uint32_t is_dirty : 1 = 0;
    uint32_t arrives_at = 0;  // The low bits of the cycle in which its latest read from HBM ends.
  };

  explicit L2Cache(int64_t capacity_lines);

  /// Calls `visit(line, number, count)` for the lines from `first` up to `end`. A line may stand for `count` alike.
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

  /// Makes the lines the most recently used, and returns whether they were there.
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

  /// Drops what is over the capacity, and returns how many of those lines HBM has to take.
  int64_t make_room();

 private:
  static constexpr uint64_t kPageLines = 32;
  static constexpr uint64_t kBookPages = 32;
  static constexpr uint64_t kBookLines = kBookPages * kPageLines;
  static constexpr int kOpenBits = 6;

  /// Its lines are all alike until something touches only some of them.
  struct Page {
    Line all;
    std::unique_ptr<std::array<Line, kPageLines>> lines;
  };
  struct Book {
    uint64_t number = 0;
    int64_t used_in = 0;  // The latest sweep before its use.
    std::array<Page, kBookPages> pages;
  };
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
  std::array<Book*, 1 << kOpenBits> open_{};  // Some of those that were used since the latest sweep.
  int64_t sweeps_ = 0;
  std::size_t bytes_ = 0;  // That the books and their split pages take.
  std::size_t sweep_at_bytes_;
};

}  // namespace ptosim::models
