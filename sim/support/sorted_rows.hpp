// A sorted table of millions of rows. What a loop adds to one is regular, and packs into about a byte a row.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "sim/support/varint.hpp"

namespace ptosim::sim {

/// What some tables take between them in rows that are not packed.
struct RowBudget {
  /// If so, the owner must pack them all, at a point where it holds no pointer to a row.
  bool is_spent() const { return open_bytes > limit_bytes; }

  int64_t limit_bytes = 32 << 20;
  int64_t open_bytes = 0;
};

/// The order is up to the owner. Rows lie in chunks that are short enough to insert into, or to unpack on a visit.
template <typename Row>
class SortedRows {
 public:
  /// It holds until a row is inserted or erased. A pointer to a row holds until then, or until pack().
  struct Position {
    std::size_t chunk = 0;
    std::size_t row = 0;
  };

  explicit SortedRows(RowBudget& budget) : budget_(budget) {}
  ~SortedRows() { clear(); }
  SortedRows(const SortedRows&) = delete;
  SortedRows& operator=(const SortedRows&) = delete;

  bool empty() const { return chunks_.empty(); }
  template <typename Precedes>
  Position first_not(Precedes precedes) {
    if (empty() || precedes(chunks_.back().last())) return {chunks_.size()};
    const auto chunk = std::ranges::partition_point(chunks_, [&](const Chunk& each) { return precedes(each.last()); });
    const std::vector<Row>& rows = open(*chunk);
    return {static_cast<std::size_t>(chunk - chunks_.begin()),
            static_cast<std::size_t>(std::ranges::partition_point(rows, precedes) - rows.begin())};
  }
  /// Null at the end.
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
  /// Returns where the next row now is.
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

  void pack() {
    for (Chunk& chunk : chunks_) {
      if (!chunk.rows.empty()) pack(chunk);
    }
  }

 private:
  /// Longer chunks make a visit in no order slow, and shorter ones take more memory.
  static constexpr std::size_t kChunkRows = 2560 / sizeof(Row);
  static constexpr std::size_t kWords = sizeof(Row) / sizeof(uint32_t);
  static_assert(std::has_unique_object_representations_v<Row> && kWords <= 32);

  using SignalWordSet = std::array<uint32_t, kWords>;

  /// It has rows, either open or packed.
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

  /// For a position in a full chunk, or at the end.
  [[gnu::noinline]] Position make_room(Position position) {
    constexpr std::size_t kHalf = kChunkRows / 2;
    if (position.row == 0) {
      // Whoever has filled one chunk is likely to fill another.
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

  /// Each row is a mask of the words that take another step than in the row before, and then those steps.
  void pack(Chunk& chunk) {
    std::array<std::byte, kChunkRows*(kWords + 1) * kMaxVarintBytes> bytes;
    std::byte* end = bytes.data();
    SignalWordSet before{};
    SignalWordSet steps{};
    for (const Row& row : chunk.rows) {
      const auto words = std::bit_cast<SignalWordSet>(row);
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
    std::array<SignalWordSet, kChunkRows> rows;
    std::size_t count = 0;
    SignalWordSet words{};
    SignalWordSet steps{};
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
                   [](const SignalWordSet& row) { return std::bit_cast<Row>(row); });
    budget_.open_bytes += count * sizeof(Row);
  }

  RowBudget& budget_;
  std::vector<Chunk> chunks_;
};

}  // namespace ptosim::sim
