#include "sim/api/byte_set.hpp"

#include <algorithm>
#include <bit>
#include <new>

namespace ptosim::sim {
namespace {

constexpr int64_t kBitsPerWord = 64;
constexpr uint64_t kAllBits = ~uint64_t{0};

}  // namespace

void ByteSet::add(const isa::StridedRange& range) {
  if (range.begin <= 0 && range.begin + range.run >= size_) count_ = size_;
  for (int64_t i = 0, begin = range.begin; i < range.count && !is_complete(); ++i, begin += range.stride)
    add_run(std::max<int64_t>(begin, 0), std::min(begin + range.run, size_));
  if (is_complete()) words_.reset();
}

void ByteSet::add_run(int64_t begin, int64_t end) {
  if (begin >= end) return;
  // The pages of a large calloc cost nothing until they are touched.
  if (!words_) words_.reset(static_cast<uint64_t*>(std::calloc(size_ / kBitsPerWord + 1, sizeof(uint64_t))));
  if (!words_) throw std::bad_alloc();
  const int64_t first = begin / kBitsPerWord;
  const int64_t last = (end - 1) / kBitsPerWord;
  for (int64_t i = first; i <= last; ++i) {
    uint64_t added = ~words_.get()[i];
    if (i == first) added &= kAllBits << begin % kBitsPerWord;
    if (i == last) added &= kAllBits >> (kBitsPerWord - 1 - (end - 1) % kBitsPerWord);
    count_ += added == kAllBits ? kBitsPerWord : std::popcount(added);
    words_.get()[i] |= added;
  }
}

int64_t ByteSet::find(isa::ByteRange bytes, bool is_member) const {
  const int64_t end = std::min(bytes.end, size_);
  if (!words_ && bytes.begin < end && is_complete() == is_member) return bytes.begin;
  for (int64_t at = bytes.begin; words_ && at < end; at += kBitsPerWord - at % kBitsPerWord) {
    const uint64_t word = words_.get()[at / kBitsPerWord];
    const uint64_t matches = (is_member ? word : ~word) >> at % kBitsPerWord;
    if (matches != 0 && at + std::countr_zero(matches) < end) return at + std::countr_zero(matches);
  }
  return is_member ? bytes.end : std::max(bytes.begin, end);
}

isa::ByteRange ByteSet::first_run(isa::ByteRange bytes, bool is_member) const {
  const int64_t begin = find(bytes, is_member);
  return {begin, find({begin, bytes.end}, !is_member)};
}

}  // namespace ptosim::sim
