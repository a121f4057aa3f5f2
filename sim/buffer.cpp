#include "sim/buffer.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <new>

namespace ptosim::sim {

Buffer::Buffer(std::string name, isa::DType dtype, std::optional<int64_t> size_bytes, Source source)
    : name_(std::move(name)), dtype_(dtype), known_bytes_(size_bytes), source_(std::move(source)) {}

void Buffer::Unmap::operator()(std::byte* start) const { munmap(start, bytes); }

void Buffer::rewind() {
  if (written_) *this = pristine();
  touched_bytes_ = 0;
}

void Buffer::note_access(const isa::Stripe& stripe, bool is_write) {
  touched_bytes_ = std::max(touched_bytes_, isa::round_up(stripe.end(), isa::size_of(dtype_)));
  written_ = written_ || is_write;
}

void Buffer::grow(int64_t bytes) {
  const int64_t mapped = mapping_.get_deleter().bytes;
  if (bytes <= mapped) return;
  // Pages cost nothing until touched, and remapping moves them without a copy.
  const int64_t wanted = isa::round_up(std::max(bytes, mapped + mapped / 4), kPageBytes);
  void* start = mapping_
                    ? mremap(mapping_.get(), mapped, wanted, MREMAP_MAYMOVE)
                    : mmap(nullptr, wanted, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  static_cast<void>(mapping_.release());
  mapping_ = {static_cast<std::byte*>(start), Unmap{wanted}};
  page_ready_.resize(wanted / kPageBytes);
}

void Buffer::prepare(const isa::Stripe& stripe) {
  grow(stripe.end());
  // Runs that are this close leave no page out.
  const isa::Stripe runs =
      stripe.stride <= kPageBytes ? isa::Stripe{stripe.begin, stripe.end() - stripe.begin} : stripe;
  for (int64_t i = 0; i < runs.count; ++i) {
    const int64_t begin = runs.begin + i * runs.stride;
    for (int64_t page = begin / kPageBytes; page * kPageBytes < begin + runs.run; ++page) {
      if (page_ready_[page]) continue;
      const int64_t offset = page * kPageBytes;
      source_(offset, {data() + offset, static_cast<std::size_t>(std::min(kPageBytes, limit_bytes() - offset))});
      page_ready_[page] = true;
    }
  }
}

bool Buffer::is_prepared(int64_t offset_bytes) const {
  return offset_bytes / kPageBytes < std::ssize(page_ready_) && page_ready_[offset_bytes / kPageBytes];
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
