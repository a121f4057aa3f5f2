#include "sim/api/allocation.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <new>

namespace ptosim::sim {
namespace {

/// Smaller allocations come from the heap, which reuses memory and so saves their page faults.
constexpr int64_t kLeastMappedBytes = 16 << 20;
/// A larger allocation is often a pool or a cache of which a launch touches little, so it keeps to small pages.
constexpr int64_t kMostBytesInLargePages = 1 << 30;
/// The pages of a journal are kept for the next launch, up to this many, since new ones would each cost a page fault.
constexpr std::size_t kMostSparePages = 1 << 15;

auto& spare_pages() {
  // The list is never destroyed, since the destructor of a program's global may launch a kernel.
  static auto& pages = *new std::vector<std::unique_ptr<std::array<std::byte, Allocation::kPageBytes>>>;
  return pages;
}

}  // namespace

Allocation::Allocation(int64_t size_bytes, int64_t padded_bytes, std::byte fill)
    : size_bytes_(size_bytes), padded_bytes_(padded_bytes), fill_(fill), written_(size_bytes) {
  if (padded_bytes < kLeastMappedBytes) {
    // The vector loops of PyTorch round by alignment, so every allocation has the same one.
    constexpr std::align_val_t kAlignment{64};
    data_ = {static_cast<std::byte*>(operator new(padded_bytes, kAlignment)),
             [](std::byte* start) { operator delete(start, kAlignment); }};
    return;
  }
  void* start = mmap(nullptr, padded_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  data_ = {static_cast<std::byte*>(start), [padded_bytes](std::byte* first) { munmap(first, padded_bytes); }};
  if (padded_bytes <= kMostBytesInLargePages) madvise(start, padded_bytes, MADV_HUGEPAGE);
}

void Allocation::fill_unwritten(int64_t offset_bytes, std::span<std::byte> bytes) const {
  written_.for_each_run({offset_bytes, offset_bytes + std::ssize(bytes)}, false, [&](isa::ByteRange run) {
    std::ranges::fill(bytes.subspan(run.begin - offset_bytes, run.end - run.begin), fill_);
  });
}

isa::ByteRange Allocation::bytes_of(int64_t page) const {
  return {page * kPageBytes, std::min((page + 1) * kPageBytes, padded_bytes_)};
}

void Allocation::save_page(int64_t page) {
  is_saved_[page] = true;
  const isa::ByteRange bytes = bytes_of(page);
  if (written_.first_run(bytes, true).begin == bytes.end) return;
  if (spare_pages().empty()) spare_pages().push_back(std::make_unique_for_overwrite<Page>());
  const std::unique_ptr<Page>& copy = journal_[page] = std::move(spare_pages().back());
  spare_pages().pop_back();
  std::copy(data() + bytes.begin, data() + bytes.end, copy->begin());
}

void Allocation::save(const isa::StridedRange& range) {
  if (range.run <= 0) return;
  if (const int64_t pages = (range.end() - 1) / kPageBytes + 1; pages > std::ssize(is_saved_)) is_saved_.resize(pages);
  // Runs that are at most a page apart touch every page from the first to the last.
  const bool is_dense = range.stride <= kPageBytes;
  const int64_t run = is_dense ? range.end() - range.begin : range.run;
  for (int64_t i = 0, begin = range.begin; i < (is_dense ? 1 : range.count); ++i, begin += range.stride) {
    for (int64_t page = begin / kPageBytes; page * kPageBytes < begin + run; ++page) {
      if (!is_saved_[page]) save_page(page);
    }
  }
}

void Allocation::initial(int64_t offset_bytes, std::span<std::byte> bytes) const {
  const int64_t end = offset_bytes + std::ssize(bytes);
  for (int64_t at = offset_bytes; at < end; at = bytes_of(at / kPageBytes).end) {
    const auto saved = journal_.find(at / kPageBytes);
    const std::byte* from = saved == journal_.end() ? data() + at : saved->second->data() + at % kPageBytes;
    std::copy_n(from, std::min(bytes_of(at / kPageBytes).end, end) - at, bytes.begin() + (at - offset_bytes));
  }
  fill_unwritten(offset_bytes, bytes);
}

void Allocation::undo() {
  for (const auto& [page, copy] : journal_) {
    const isa::ByteRange bytes = bytes_of(page);
    std::copy_n(copy->begin(), bytes.end - bytes.begin, data() + bytes.begin);
  }
  commit();
}

void Allocation::commit() {
  for (auto& entry : journal_) {
    if (spare_pages().size() < kMostSparePages) spare_pages().push_back(std::move(entry.second));
  }
  is_saved_.clear();
  journal_.clear();
}

}  // namespace ptosim::sim
