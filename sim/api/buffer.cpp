#include "sim/api/buffer.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <new>

namespace ptosim::sim {
namespace {

constexpr int64_t kLargePageBytes = 2 << 20;
/// A source fills at most this many pages in one call, so that the host's cache still holds them when the op reads
/// them.
constexpr int64_t kMaxPagesAtOnce = 64;

}  // namespace

Buffer::Buffer(std::string name, isa::DType dtype, std::optional<int64_t> size_bytes, Source source, int64_t max_bytes)
    : name_(std::move(name)),
      dtype_(dtype),
      known_bytes_(size_bytes),
      source_(std::move(source)),
      max_bytes_(max_bytes) {}

Buffer::Buffer(std::string name, Allocation& allocation)
    : Buffer(std::move(name), isa::DType::U8, allocation.padded_bytes(),
             [&allocation](int64_t offset, std::span<std::byte> bytes) { allocation.initial(offset, bytes); }) {
  data_ = allocation.data();
  allocation_ = &allocation;
  is_in_place_ = true;
  if (allocation.written().is_complete()) ready_up_to_ = allocation.size_bytes() / kPageBytes * kPageBytes;
}

Buffer Buffer::pristine() const {
  Buffer copy(name_, dtype_, known_bytes_, source_, max_bytes_);
  copy.allocation_ = allocation_;
  return copy;
}

void Buffer::Unmap::operator()(std::byte* start) const { munmap(start, bytes); }

void Buffer::rewind() {
  if (is_in_place_) allocation_->undo();
  if (written_) *this = is_in_place_ ? Buffer(name_, *allocation_) : pristine();
  touched_bytes_ = 0;
}

void Buffer::commit() {
  if (is_in_place_) return allocation_->commit();
  allocation_->undo();
  for (int64_t begin = 0; written_ && begin < touched_bytes_; begin += kPageBytes) {
    if (is_ready(begin / kPageBytes))
      std::copy_n(data() + begin, std::min(kPageBytes, limit_bytes() - begin), allocation_->data() + begin);
  }
}

void Buffer::note_access(const isa::StridedRange& range, bool is_write) {
  touched_bytes_ = std::max(touched_bytes_, isa::round_up(range.end(), isa::size_of(dtype_)));
  written_ = written_ || is_write;
  if (is_write && is_in_place_) allocation_->save(range);
}

void Buffer::grow(int64_t bytes) {
  if (is_in_place_) return page_ready_.resize(std::max<std::size_t>(page_ready_.size(), bytes / kPageBytes + 1));
  const int64_t mapped = mapping_.get_deleter().bytes;
  if (bytes <= mapped) return;
  // Pages cost nothing until touched, and remapping moves them without a copy.
  const int64_t wanted =
      isa::round_up(std::max(bytes, mapped + mapped / 4), has_large_pages_ ? kLargePageBytes : kPageBytes);
  void* start = mapping_
                    ? mremap(mapping_.get(), mapped, wanted, MREMAP_MAYMOVE)
                    : mmap(nullptr, wanted, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  static_cast<void>(mapping_.release());
  mapping_ = {static_cast<std::byte*>(start), Unmap{wanted}};
  data_ = mapping_.get();
  page_ready_.resize(wanted / kPageBytes);
}

void Buffer::consider_large_pages() {
  const int64_t ready_bytes = ready_pages_ * kPageBytes;
  if (has_large_pages_ || ready_bytes < kLargePageBytes / 4 || 2 * ready_bytes < touched_bytes_) return;
  if (is_in_place_ || limit_bytes() < 2 * kLargePageBytes) return;
  has_large_pages_ = true;
  // A mapping that moves may lose its large pages.
  grow(std::min(known_bytes_.value_or(0), 128 * kLargePageBytes));
  madvise(data(), mapping_.get_deleter().bytes, MADV_HUGEPAGE);
}

void Buffer::make_run(int64_t begin, int64_t end, bool overwrites) {
  const auto needs_contents = [&](int64_t page) {
    return !overwrites || page * kPageBytes < begin || (page + 1) * kPageBytes > end;
  };
  for (int64_t page = begin / kPageBytes; page * kPageBytes < end;) {
    const int64_t first = page++;
    if (page_ready_[first]) continue;
    while (page * kPageBytes < end && !page_ready_[page] && needs_contents(page) == needs_contents(first) &&
           page - first < kMaxPagesAtOnce)
      ++page;
    const std::span bytes(data() + first * kPageBytes, data() + std::min(page * kPageBytes, limit_bytes()));
    if (needs_contents(first) && is_in_place_) allocation_->fill_unwritten(first * kPageBytes, bytes);
    if (needs_contents(first) && !is_in_place_) source_(first * kPageBytes, bytes);
    std::fill(page_ready_.begin() + first, page_ready_.begin() + page, true);
    ready_pages_ += page - first;
    consider_large_pages();
  }
}

void Buffer::make_pages(const isa::StridedRange& range, bool overwrites) {
  grow(range.end());
  if (has_large_pages_ && touched_bytes_ / 8 > ready_pages_ * kPageBytes + range.run * range.count) {
    has_large_pages_ = false;
    madvise(data(), mapping_.get_deleter().bytes, MADV_NOHUGEPAGE);
  }
  if (range.stride <= kPageBytes) {
    // Runs that are at most a page apart touch every page from the first to the last.
    make_run(range.begin, range.end(), overwrites && range.count == 1);
  } else {
    for (int64_t i = 0, begin = range.begin; i < range.count; ++i, begin += range.stride)
      make_run(begin, begin + range.run, overwrites);
  }
  while (is_ready(ready_up_to_ / kPageBytes)) ready_up_to_ += kPageBytes;
}

bool Buffer::is_prepared(int64_t offset_bytes) const {
  return is_ready(offset_bytes / kPageBytes) || (is_in_place_ && allocation_->is_saved(offset_bytes / kPageBytes));
}

std::span<const std::byte> Buffer::contents() {
  prepare({.run = size_bytes()});
  return {data(), static_cast<std::size_t>(size_bytes())};
}

std::vector<Buffer> pristine(const std::vector<Buffer>& buffers) {
  std::vector<Buffer> copies;
  copies.reserve(buffers.size());
  for (const Buffer& buffer : buffers) copies.push_back(buffer.pristine());
  return copies;
}

}  // namespace ptosim::sim
