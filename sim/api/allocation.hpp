// GM that outlasts launches, such as what a host program has from aclrtMalloc.
#pragma once

#include <array>
#include <functional>
#include <span>
#include <unordered_map>
#include <vector>

#include "sim/api/byte_set.hpp"

namespace ptosim::sim {

/// The bytes of one allocation, and the record of which of them have been written. A launch works on them in place. It
/// saves each page before it first writes there, so that it can start again, or run once more beside its first run.
///
/// An unwritten byte has no stored value. Whoever reads it first calls fill_unwritten(), so that memory which nobody
/// touches costs nothing. All allocations share their spare pages, so only one thread at a time may use any.
class Allocation {
 public:
  static constexpr int64_t kPageBytes = 4096;

  /// The device's allocator pads an allocation, so it has memory up to `padded_bytes`. Throws std::bad_alloc.
  Allocation(int64_t size_bytes, int64_t padded_bytes, std::byte fill);

  int64_t size_bytes() const { return size_bytes_; }
  int64_t padded_bytes() const { return padded_bytes_; }
  std::byte fill() const { return fill_; }
  std::byte* data() const { return data_.get(); }
  const ByteSet& written() const { return written_; }
  void mark_written(const isa::StridedRange& range) { written_.add(range); }
  /// Stores the fill in each unwritten byte of `bytes`, which are the allocation's at that offset, or a copy of them.
  void fill_unwritten(int64_t offset_bytes, std::span<std::byte> bytes) const;

  /// Saves the pages of a range that a launch is about to write, unless they are saved already.
  void save(const isa::StridedRange& range);
  bool is_saved(int64_t page) const { return page < std::ssize(is_saved_) && is_saved_[page]; }
  /// Copies out what the allocation held at an offset before the launch.
  void initial(int64_t offset_bytes, std::span<std::byte> bytes) const;
  /// Each of these ends a run. The first puts the saved pages back, and the second keeps what the run wrote.
  void undo();
  void commit();

 private:
  using Page = std::array<std::byte, kPageBytes>;

  void save_page(int64_t page);
  isa::ByteRange bytes_of(int64_t page) const;

  int64_t size_bytes_;
  int64_t padded_bytes_;
  std::byte fill_;
  std::unique_ptr<std::byte, std::function<void(std::byte*)>> data_;
  ByteSet written_;
  std::vector<bool> is_saved_;
  std::unordered_map<int64_t, std::unique_ptr<Page>> journal_;  // The saved pages that had any written bytes.
};

}  // namespace ptosim::sim
