#include "sim/simt/thread_locals.hpp"

#include <algorithm>
#include <utility>

#include "sim/simt/thread_block.hpp"

namespace ptosim::sim::simt {
namespace {

void read_private(Thread& thread, std::span<const std::optional<std::byte>> bytes, std::span<std::byte> value,
                  std::string_view what_if_unset, const OpInstance& origin) {
  std::byte garbage{};
  if (std::ranges::count(bytes, std::optional<std::byte>()) > 0)
    garbage = static_cast<std::byte>(thread.block().memory().undefined_value(thread, what_if_unset, origin));
  std::ranges::transform(bytes, value.begin(), [&](std::optional<std::byte> byte) { return byte.value_or(garbage); });
}

}  // namespace

ThreadLocals::Bytes& ThreadLocals::Area::of(const Thread& thread) {
  if (thread.id() >= std::ssize(by_thread)) by_thread.resize(thread.id() + 1);
  by_thread[thread.id()].resize(bytes);
  return by_thread[thread.id()];
}

void ThreadLocals::start_launch() { resumable_ = std::exchange(kept_, Area()); }

void ThreadLocals::keep(const Thread& thread, int64_t slot, std::span<const std::byte> value) {
  std::ranges::copy(value, kept_.of(thread).begin() + slot * kSlotBytes);
}

void ThreadLocals::resume(Thread& thread, int64_t slot, std::span<std::byte> value, const OpInstance& origin) {
  read_private(thread, std::span(resumable_.of(thread)).subspan(slot * kSlotBytes, value.size()), value,
               "a slot that it did not keep in the launch before", origin);
}

void ThreadLocals::declare(int id, int64_t bytes) {
  if (arrays_.contains(id)) return;
  if (bytes > kMaxBytes - declared_bytes_)
    throw isa::invalid("the arrays of a thread have at most {} bytes", kMaxBytes);
  declared_bytes_ += bytes;
  arrays_[id].bytes = bytes;
}

void ThreadLocals::clear(const Thread& thread, int id) { arrays_.at(id).of(thread).clear(); }

std::span<std::optional<std::byte>> ThreadLocals::find(Thread& thread, int id, int64_t offset_bytes, int64_t bytes,
                                                       const OpInstance& origin) {
  const auto array = arrays_.find(id);
  if (array == arrays_.end()) throw isa::invalid("the pointer comes from no llvm.alloca");
  if (offset_bytes >= 0 && offset_bytes <= array->second.bytes - bytes)
    return std::span(array->second.of(thread)).subspan(offset_bytes, bytes);
  thread.report(isa::out_of_bounds("{} bytes from byte {} leave the thread's array, which has {}", bytes, offset_bytes,
                                   array->second.bytes),
                origin);
  return {};
}

void ThreadLocals::store(Thread& thread, int id, int64_t offset_bytes, std::span<const std::byte> value,
                         const OpInstance& origin) {
  const auto bytes = find(thread, id, offset_bytes, std::ssize(value), origin);
  std::copy_n(value.begin(), bytes.size(), bytes.begin());
}

void ThreadLocals::load(Thread& thread, int id, int64_t offset_bytes, std::span<std::byte> value,
                        const OpInstance& origin) {
  std::ranges::fill(value, std::byte{});
  read_private(thread, find(thread, id, offset_bytes, std::ssize(value), origin), value,
               "bytes of its array that it has not written", origin);
}

}  // namespace ptosim::sim::simt
