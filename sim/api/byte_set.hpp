// A set of the bytes of one allocation.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>

#include "isa/types/footprint.hpp"

namespace ptosim::sim {

/// A set of the offsets from 0 up to a size. It has one bit for each byte, so a strided range costs no more than its
/// runs, and it has no bits at all while it is empty or complete.
class ByteSet {
 public:
  explicit ByteSet(int64_t size_bytes) : size_(size_bytes) {}

  bool is_complete() const { return count_ == size_; }
  /// Adds the part of the range that lies below the size.
  void add(const isa::StridedRange& range);
  /// Returns the first run of `bytes` that is in the set, or with `is_member` false the first that is not. The run is
  /// empty if there is none. Offsets past the size are never members.
  isa::ByteRange first_run(isa::ByteRange bytes, bool is_member) const;

  template <typename Visit>
  void for_each_run(isa::ByteRange bytes, bool is_member, const Visit& visit) const {
    for (isa::ByteRange run = first_run(bytes, is_member); run.begin < run.end;
         run = first_run({run.end, bytes.end}, is_member))
      visit(run);
  }

 private:
  void add_run(int64_t begin, int64_t end);
  /// Returns the first offset of `bytes` whose membership is the given one, or else their end.
  int64_t find(isa::ByteRange bytes, bool is_member) const;

  int64_t size_;
  int64_t count_ = 0;
  std::unique_ptr<uint64_t, decltype(&std::free)> words_{nullptr, &std::free};
};

}  // namespace ptosim::sim
