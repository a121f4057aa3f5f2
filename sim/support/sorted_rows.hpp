// A sorted table for millions of rows. The rows that a loop adds are regular, so they pack into about a byte each.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "sim/support/varint.hpp"

namespace ptosim::sim {

/// A limit on the memory that several tables use together for rows that are not packed.
struct RowBudget {
  /// Returns whether the limit is exceeded. The owner must then pack every table, while it holds no pointer to a row.
  bool is_spent() const { return open_bytes > limit_bytes; }

  int64_t limit_bytes = 32 << 20;
  int64_t open_bytes = 0;
};

/// A sequence of rows that its owner keeps sorted. The rows lie in chunks, each short enough to insert into, or to
/// unpack when it is visited.
template <typename Row>
class SortedRows {
 public:
  /// The place of a row, valid until a row is inserted or erased. A pointer to a row is also invalidated by pack().
  struct Position {
    std::size_t chunk = 0;
    std::size_t row = 0;
  };

  explicit SortedRows(RowBudget& budget) : budget_(budget) {}
  ~SortedRows() { clear(); }
  SortedRows(const SortedRows&) = delete;
  SortedRows& operator=(const SortedRows&) = delete;

  bool empty() const { return chunks_.empty(); }
  /// Returns the position of the first row for which `precedes` is false, like std::partition_point.
  template <typename Precedes>
  Position first_not(Precedes precedes) {
    if (empty() || precedes(chunks_.back().last())) return {chunks_.size()};
    const auto chunk = std::ranges::partition_point(chunks_, [&](const Chunk& each) { return precedes(each.last()); });
    const std::vector<Row>& rows = open(*chunk);
    return {static_cast<std::size_t>(chunk - chunks_.begin()),
            static_cast<std::size_t>(std::ranges::partition_point(rows, precedes) - rows.begin())};
  }
  /// Returns the row at a position, or null at the end.
  Row* at(Position position) {
    return position.chunk < chunks_.size() ? &open(chunks_[position.chunk])[position.row] : nullptr;
  }
  Position after(Position position) {
    return ++position.row < open(chunks_[position.chunk]).size() ? position : Position{position.chunk + 1};
  }

  Row& insert(Position position, const Row& row) {
    const auto has_room = [&](std::size_t chunk) {
      return chunk < chunks_.size() && open(chunks_[chunk]).size() < kChunkRows;
    };
    if (position.row == 0 && position.chunk > 0 && has_room(position.chunk - 1)) {
      // A stream of rising rows fills one chunk after another.
      position = {position.chunk - 1, chunks_[position.chunk - 1].rows.size()};
    } else if (!has_room(position.chunk)) {
      position = make_room(position);
    }
    std::vector<Row>& rows = chunks_[position.chunk].rows;
    if (rows.size() == rows.capacity()) rows.reserve(std::min(rows.size() * 2 + 2, kChunkRows));
    budget_.open_bytes += sizeof(Row);
    return *rows.insert(rows.begin() + position.row, row);
  }
  /// Erases a row, and returns the new position of the next one.
  Position erase(Position position) {
    std::vector<Row>& rows = open(chunks_[position.chunk]);
    rows.erase(rows.begin() + position.row);
    budget_.open_bytes -= sizeof(Row);
    if (!rows.empty()) return position.row < rows.size() ? position : Position{position.chunk + 1};
    chunks_.erase(chunks_.begin() + position.chunk);
    return position;
  }
  void clear() {
    for (const Chunk& chunk : chunks_) budget_.open_bytes -= chunk.rows.size() * sizeof(Row);
    chunks_.clear();
  }

  /// Compresses every chunk. A later visit unpacks the chunks that it needs.
  void pack() {
    for (Chunk& chunk : chunks_) {
      if (!chunk.rows.empty()) pack(chunk);
    }
  }

 private:
  /// Longer chunks make random access slow, and shorter ones take more memory.
  static constexpr std::size_t kChunkRows = 2560 / sizeof(Row);
  static constexpr std::size_t kWords = sizeof(Row) / sizeof(uint32_t);
  static_assert(std::has_unique_object_representations_v<Row> && kWords <= 32);

  /// A row as an array of 32-bit words.
  using PackedWords = std::array<uint32_t, kWords>;

  /// Some consecutive rows, at least one. They are either open, in `rows`, or compressed, in `packed`.
  struct Chunk {
    const Row& last() const { return rows.empty() ? last_packed : rows.back(); }

    std::vector<Row> rows;
    std::vector<std::byte> packed;
    Row last_packed{};
  };

  std::vector<Row>& open(Chunk& chunk) {
    if (!chunk.packed.empty()) unpack(chunk);
    return chunk.rows;
  }

  /// Adds or splits a chunk for an insertion in a full chunk or at the end, and returns where to insert.
  [[gnu::noinline]] Position make_room(Position position) {
    constexpr std::size_t kHalf = kChunkRows / 2;
    if (position.row == 0) {
      // A table that has filled one chunk is likely to fill another.
      chunks_.emplace(chunks_.begin() + position.chunk)->rows.reserve(position.chunk > 0 ? kChunkRows : 0);
      return position;
    }
    std::vector<Row>& lower = chunks_[position.chunk].rows;
    Chunk upper{{lower.begin() + kHalf, lower.end()}};
    lower.resize(kHalf);
    lower.shrink_to_fit();
    chunks_.insert(chunks_.begin() + position.chunk + 1, std::move(upper));
    return position.row < kHalf ? position : Position{position.chunk + 1, position.row - kHalf};
  }

  /// Compresses a chunk. A word's step is its difference from the same word in the row before. Each row is stored as a
  /// mask of the words whose step has changed, followed by the new steps.
  void pack(Chunk& chunk) {
    std::array<std::byte, kChunkRows*(kWords + 1) * kMaxVarintBytes> bytes;
    std::byte* end = bytes.data();
    PackedWords before{};
    PackedWords steps{};
    for (const Row& row : chunk.rows) {
      const auto words = std::bit_cast<PackedWords>(row);
      uint32_t mask = 0;
      for (std::size_t i = 0; i < kWords; ++i) {
        mask |= (words[i] - before[i] != steps[i] ? 1U : 0U) << i;
        steps[i] = words[i] - before[i];
      }
      before = words;
      put_varint(end, mask);
      for (; mask != 0; mask &= mask - 1) {
        // The sign goes to the lowest bit, so that a small step back is short too.
        const uint32_t step = steps[std::countr_zero(mask)];
        put_varint(end, step << 1 ^ -(step >> 31));
      }
    }
    budget_.open_bytes -= chunk.rows.size() * sizeof(Row);
    chunk = {.packed = {bytes.data(), end}, .last_packed = chunk.rows.back()};
  }

  [[gnu::noinline]] void unpack(Chunk& chunk) {
    std::array<PackedWords, kChunkRows> rows;
    std::size_t count = 0;
    PackedWords words{};
    PackedWords steps{};
    for (const std::byte* next = chunk.packed.data(); next != chunk.packed.data() + chunk.packed.size();) {
      for (uint64_t mask = take_varint(next); mask != 0; mask &= mask - 1) {
        const auto coded = static_cast<uint32_t>(take_varint(next));
        steps[std::countr_zero(mask)] = coded >> 1 ^ -(coded & 1);
      }
      for (std::size_t i = 0; i < kWords; ++i) words[i] += steps[i];
      rows[count++] = words;
    }
    chunk = {std::vector<Row>(count)};
    std::transform(rows.begin(), rows.begin() + count, chunk.rows.begin(),
                   [](const PackedWords& row) { return std::bit_cast<Row>(row); });
    budget_.open_bytes += count * sizeof(Row);
  }

  RowBudget& budget_;
  std::vector<Chunk> chunks_;
};

}  // namespace ptosim::sim
