// Sequences that are written once and read in order, and that move to disk as a run grows long.
#pragma once

#include <cstdint>
#include <iterator>
#include <memory>
#include <span>
#include <vector>

namespace ptosim::sim {

/// Storage that several sequences share: a budget of memory and, once that is spent, an unnamed file in TMPDIR.
class SpillStore {
 public:
  static constexpr int64_t kBudgetBytes = 8 << 20;

  SpillStore() = default;
  ~SpillStore();
  SpillStore(const SpillStore&) = delete;
  SpillStore& operator=(const SpillStore&) = delete;

  /// Takes `bytes` from the budget and returns true, or returns false if they do not fit.
  bool may_keep(int64_t bytes);
  /// Appends bytes to the file, and returns their offset. Both write() and read() throw std::system_error on failure.
  int64_t write(std::span<const std::byte> bytes);
  void read(int64_t offset, std::span<std::byte> bytes) const;

 private:
  int64_t kept_bytes_ = 0;
  int64_t written_bytes_ = 0;
  int file_ = -1;
};

/// An append-only sequence whose full chunks go to the file of a SpillStore once its budget is spent.
template <typename Item>
class SpillingVector {
 public:
  /// An input iterator, which loads one chunk at a time.
  class Reader {
   public:
    explicit Reader(const SpillingVector& owner) : owner_(&owner) { load(); }

    const Item& operator*() const { return items_[static_cast<std::size_t>(position_) % kChunkItems]; }
    Reader& operator++() {
      if (++position_ % kChunkItems == 0) load();
      return *this;
    }
    bool operator==(std::default_sentinel_t /*end*/) const { return position_ == owner_->size_; }
    int64_t position() const { return position_; }

   private:
    [[gnu::noinline]] void load() {
      if (position_ == owner_->size_) return;
      const std::size_t number = position_ / kChunkItems;
      items_ = number < owner_->full_.size() ? owner_->full_[number].items : owner_->open_;
      if (!items_.empty()) return;
      items_.resize(kChunkItems);
      owner_->spill_->read(owner_->full_[number].offset, std::as_writable_bytes(std::span(items_)));
    }

    const SpillingVector* owner_;
    int64_t position_ = 0;
    std::vector<Item> items_;
  };

  explicit SpillingVector(std::shared_ptr<SpillStore> spill) : spill_(std::move(spill)) {}

  void push_back(const Item& item) {
    open_.push_back(item);
    if (++size_ % kChunkItems == 0) close_chunk();
  }

  int64_t size() const { return size_; }
  Reader begin() const { return Reader(*this); }
  std::default_sentinel_t end() const { return {}; }

 private:
  static constexpr int64_t kChunkItems = 1024;

  /// A full chunk of items, in memory or at an offset in the file.
  struct Chunk {
    std::vector<Item> items;  // Empty once they are in the file.
    int64_t offset = 0;
  };

  [[gnu::noinline]] void close_chunk() {
    if (spill_->may_keep(kChunkItems * sizeof(Item))) {
      full_.push_back({open_});
    } else {
      full_.push_back({.offset = spill_->write(std::as_bytes(std::span(open_)))});
    }
    open_.clear();
  }

  std::shared_ptr<SpillStore> spill_;
  std::vector<Chunk> full_;
  std::vector<Item> open_;
  int64_t size_ = 0;
};

}  // namespace ptosim::sim
