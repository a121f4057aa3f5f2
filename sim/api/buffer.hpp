#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "isa/types/footprint.hpp"
#include "sim/support/limits.hpp"

namespace ptosim::sim {

/// One GM argument, or one on-chip memory. Its contents are made a page at a time, when first touched, because a kernel
/// often reads a small part of a large weight matrix and a run without data reads none of it.
class Buffer {
 public:
  /// Writes the initial contents of the bytes that start at an offset.
  using Source = std::function<void(int64_t offset_bytes, std::span<std::byte> bytes)>;

  static constexpr int64_t kMaxBytes = info_of(&Limits::buffer_bytes).ceiling;
  static constexpr int64_t kPageBytes = 4096;
  /// As addresses, the buffers of a launch lie 2 to the power of this apart.
  static constexpr int kAddressShift = 40;
  static_assert(2 * kMaxBytes <= int64_t{1} << kAddressShift, "an address belongs to the nearest buffer");

  /// A buffer of unknown size ends at the last element touched, which must be within `max_bytes`.
  Buffer(std::string name, isa::DType dtype, std::optional<int64_t> size_bytes, Source source,
         int64_t max_bytes = kMaxBytes);

  const std::string& name() const { return name_; }
  isa::DType dtype() const { return dtype_; }
  int64_t limit_bytes() const { return known_bytes_.value_or(max_bytes_); }
  int64_t size_bytes() const { return known_bytes_.value_or(touched_bytes_); }
  std::optional<int64_t> known_count() const {
    return known_bytes_ ? std::optional(*known_bytes_ / size_of(dtype_)) : std::nullopt;
  }
  bool written() const { return written_; }
  /// Whether anything has needed its contents.
  bool was_used() const { return mapping_ != nullptr; }
  /// The same buffer before any access.
  Buffer pristine() const { return {name_, dtype_, known_bytes_, source_, max_bytes_}; }
  /// Undoes a launch. If that only read the buffer, it keeps its pages, which are costly to make again.
  void rewind();
  /// These three only before the first access.
  void replace_source(Source source) { source_ = std::move(source); }
  void fix_size(std::optional<int64_t> bytes) { known_bytes_ = bytes; }
  void retype(isa::DType dtype) { dtype_ = dtype; }

  void note_access(const isa::StridedRange& range, bool is_write);
  /// Makes a noted range's bytes real. The buffer may move, so take data() after the last call.
  /// A caller that `overwrites` them all before anything reads one saves making their contents.
  void prepare(const isa::StridedRange& range, bool overwrites = false) {
    if (range.end() > ready_up_to_) make_pages(range, overwrites);
  }
  bool is_prepared(int64_t offset_bytes) const;
  std::byte* data() { return mapping_.get(); }
  std::span<const std::byte> contents();
  /// What those bytes held before the launch. It keeps nothing, so a large buffer can be copied out piece by piece.
  void initial(int64_t offset_bytes, std::span<std::byte> bytes) const { source_(offset_bytes, bytes); }

 private:
  struct Unmap {
    int64_t bytes;
    void operator()(std::byte* start) const;
  };

  void grow(int64_t bytes);
  void make_pages(const isa::StridedRange& range, bool overwrites);
  void make_run(int64_t begin, int64_t end, bool overwrites);
  /// Large pages save most of the faults of a buffer that is used in full, and would waste memory on any other.
  void consider_large_pages();

  std::string name_;
  isa::DType dtype_;
  std::optional<int64_t> known_bytes_;
  Source source_;
  int64_t max_bytes_;
  int64_t touched_bytes_ = 0;
  bool written_ = false;
  std::unique_ptr<std::byte, Unmap> mapping_{nullptr, Unmap{0}};
  std::vector<bool> page_ready_;
  int64_t ready_pages_ = 0;
  int64_t ready_up_to_ = 0;
  bool has_large_pages_ = false;
};

std::vector<Buffer> pristine(const std::vector<Buffer>& buffers);

}  // namespace ptosim::sim
