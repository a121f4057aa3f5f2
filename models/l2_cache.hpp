#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <unordered_map>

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

  /// The reference holds until the next make_room().
  Line& line(uint64_t number) {
    if (page_ == nullptr || number / kPageLines != page_number_) turn_to(number / kPageLines);
    return page_->lines[number % kPageLines];
  }

  /// Makes the line the most recently used, and returns whether it was there.
  bool touch(Line& line, bool writes) {
    const bool hits = line.generation >= oldest_;
    if (hits && line.generation == newest_ && (line.is_dirty != 0 || !writes)) return true;
    if (hits) leave(line);
    line.is_dirty = writes || (hits && line.is_dirty != 0) ? 1 : 0;
    line.generation = newest_;
    ++generations_.back().lines;
    generations_.back().dirty += line.is_dirty;
    ++resident_;
    return hits;
  }

  /// Drops what is over the capacity, and returns how many of those lines HBM has to take.
  int64_t make_room();

 private:
  static constexpr uint64_t kPageLines = 32;

  struct Page {
    std::array<Line, kPageLines> lines;
    int64_t used_in = 0;  // The latest sweep before its use.
  };
  struct Generation {
    int64_t lines = 0;
    int64_t dirty = 0;
  };

  void turn_to(uint64_t page_number);
  void leave(const Line& line);
  void sweep();

  int64_t capacity_;
  int64_t resident_ = 0;
  std::deque<Generation> generations_{1};
  uint32_t oldest_ = 1;
  uint32_t newest_ = 1;
  std::unordered_map<uint64_t, Page> pages_;
  Page* page_ = nullptr;
  uint64_t page_number_ = 0;
  int64_t sweeps_ = 0;
  std::size_t sweep_at_pages_;
};

}  // namespace ptosim::models
