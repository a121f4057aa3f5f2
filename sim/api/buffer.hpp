// The storage behind a GM buffer or an on-chip memory.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "isa/types/footprint.hpp"
#include "sim/api/allocation.hpp"
#include "sim/support/limits.hpp"

namespace ptosim::sim {

/// The bytes of one GM argument, or of one on-chip memory. Its contents are made a page at a time, when first touched,
/// because a kernel often reads a small part of a large weight matrix and a run without data reads none of it.
class Buffer {
 public:
  /// A function that fills `bytes` with the buffer's initial contents at an offset.
  using Source = std::function<void(int64_t offset_bytes, std::span<std::byte> bytes)>;

  static constexpr int64_t kMaxBytes = info_of(&Limits::buffer_bytes).ceiling;
  static constexpr int64_t kPageBytes = Allocation::kPageBytes;
  /// Where a kernel sees addresses, the buffers of a launch start 2 to the power of this many bytes apart.
  static constexpr int kAddressShift = 40;
  static_assert(2 * kMaxBytes <= int64_t{1} << kAddressShift, "an address belongs to the nearest buffer");

  /// A buffer of unknown size ends at the last element touched, which must be within `max_bytes`.
  Buffer(std::string name, isa::DType dtype, std::optional<int64_t> size_bytes, Source source,
         int64_t max_bytes = kMaxBytes);
  /// Makes a buffer whose bytes are those of the allocation, padding included. The allocation must outlive it.
  Buffer(std::string name, Allocation& allocation);

  const std::string& name() const { return name_; }
  isa::DType dtype() const { return dtype_; }
  int64_t limit_bytes() const { return known_bytes_.value_or(max_bytes_); }
  int64_t size_bytes() const { return known_bytes_.value_or(touched_bytes_); }
  std::optional<int64_t> known_count() const {
    return known_bytes_ ? std::optional(*known_bytes_ / size_of(dtype_)) : std::nullopt;
  }
  bool written() const { return written_; }
  /// Returns whether anything has needed the buffer's contents.
  bool was_used() const { return data_ != nullptr; }
  /// Returns the allocation that the buffer is, or that it is a copy of, or else null.
  const Allocation* allocation() const { return allocation_; }
  /// Returns a copy of the buffer as it was before any access.
  Buffer pristine() const;
  /// Undoes a launch. If the launch only read the buffer, the pages are kept, as they are costly to make again.
  void rewind();
  /// Ends a launch on an allocation, and leaves this buffer's contents in it.
  void commit();
  /// Call replace_source(), fix_size() and retype() only before the first access.
  void replace_source(Source source) { source_ = std::move(source); }
  void fix_size(std::optional<int64_t> bytes) { known_bytes_ = bytes; }
  void retype(isa::DType dtype) { dtype_ = dtype; }

  /// Records how far the buffer has been touched, and whether it has been written.
  void note_access(const isa::StridedRange& range, bool is_write);
  /// Maps the pages of a range that note_access() has seen, and fills them with their initial contents. The buffer may
  /// move, so take data() after the last call. Pass `overwrites` if the whole range is written before any of it is
  /// read, which saves the filling.
  void prepare(const isa::StridedRange& range, bool overwrites = false) {
    if (range.end() > ready_up_to_) make_pages(range, overwrites);
  }
  bool is_prepared(int64_t offset_bytes) const;
  std::byte* data() { return data_; }
  std::span<const std::byte> contents();
  /// Fills `bytes` with what the buffer held at an offset before the launch. It maps no pages, so a large buffer can be
  /// copied out piece by piece.
  void initial(int64_t offset_bytes, std::span<std::byte> bytes) const { source_(offset_bytes, bytes); }

 private:
  /// The deleter of a memory mapping of `bytes` bytes.
  struct Unmap {
    int64_t bytes;
    void operator()(std::byte* start) const;
  };

  bool is_ready(int64_t page) const { return page < std::ssize(page_ready_) && page_ready_[page]; }
  void grow(int64_t bytes);
  void make_pages(const isa::StridedRange& range, bool overwrites);
  /// Prepares the pages of the contiguous bytes from `begin` to `end`.
  void make_run(int64_t begin, int64_t end, bool overwrites);
  /// Switches to large pages if the buffer is used densely. They save most of the page faults of such a buffer, but
  /// would waste memory on a sparsely used one.
  void consider_large_pages();

  std::string name_;
  isa::DType dtype_;
  std::optional<int64_t> known_bytes_;
  Source source_;
  int64_t max_bytes_;
  int64_t touched_bytes_ = 0;
  bool written_ = false;
  std::unique_ptr<std::byte, Unmap> mapping_{nullptr, Unmap{0}};
  std::byte* data_ = nullptr;
  Allocation* allocation_ = nullptr;
  bool is_in_place_ = false;  // `data_` is the allocation's own memory.
  std::vector<bool> page_ready_;
  int64_t ready_pages_ = 0;
  int64_t ready_up_to_ = 0;
  bool has_large_pages_ = false;
};

std::vector<Buffer> pristine(const std::vector<Buffer>& buffers);

}  // namespace ptosim::sim
