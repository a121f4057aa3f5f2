// An allocator for the short-lived memory that each instruction needs. A freed block is kept for the next request of
// its size on the same thread, so a loop allocates from the heap only in its first iteration.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <utility>
#include <vector>

// GCC defines a macro under AddressSanitizer, and clang has a feature test.
#if defined(__SANITIZE_ADDRESS__)
#define PTOSIM_ADDRESS_SANITIZER
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define PTOSIM_ADDRESS_SANITIZER
#endif
#endif

namespace ptosim::isa {

/// The pool of recycled blocks: each thread has one free list for each size class.
class BlockPool {
 public:
  static void* take(std::size_t bytes) {
    if (bytes > kMaxBytes) return ::operator new(bytes);
    List& list = lists_[class_of(bytes)];
    if (list.first == nullptr) return take_new(rounded(bytes));
    list.bytes -= rounded(bytes);
    return std::exchange(list.first, list.first->next);
  }

  static void give_back(void* block, std::size_t bytes) {
    if (bytes > kMaxBytes || lists_[class_of(bytes)].bytes >= kKeptBytes) return ::operator delete(block);
    List& list = lists_[class_of(bytes)];
    list.bytes += rounded(bytes);
    list.first = new (block) Free{list.first};
  }

 private:
  // Size classes go in steps of kStep up to kSmallBytes, and then in powers of two.
  static constexpr std::size_t kStep = 16;
  static constexpr std::size_t kSmallBytes = 512;
  static constexpr std::size_t kMaxBytes = 2 << 20;
#ifdef PTOSIM_ADDRESS_SANITIZER
  static constexpr std::size_t kKeptBytes = 0;  // The sanitizer must see each block freed.
#else
  static constexpr std::size_t kKeptBytes = 2 << 20;  // The most that one free list keeps.
#endif

  /// A freed block, which points to the next one in its list.
  struct Free {
    Free* next;
  };
  /// The freed blocks of one size class, and their total size.
  struct List {
    Free* first;
    std::size_t bytes;
  };

  static constexpr std::size_t rounded(std::size_t bytes) {
    return bytes <= kSmallBytes ? (class_of(bytes) + 1) * kStep : std::bit_ceil(bytes);
  }
  static constexpr std::size_t class_of(std::size_t bytes) {
    if (bytes <= kSmallBytes) return bytes == 0 ? 0 : (bytes - 1) / kStep;
    return kSmallBytes / kStep + std::bit_width((bytes - 1) / kSmallBytes) - 1;
  }
  static void* take_new(std::size_t bytes);

  static inline thread_local std::array<List, kSmallBytes / kStep + std::bit_width(kMaxBytes / kSmallBytes)> lists_{};
};

/// A standard allocator that takes its memory from BlockPool.
template <typename T>
struct Recycling {
  using value_type = T;

  Recycling() = default;
  template <typename Other>
  Recycling(const Recycling<Other>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(BlockPool::take(count * sizeof(Slot))); }
  void deallocate(T* block, std::size_t count) { BlockPool::give_back(block, count * sizeof(Slot)); }
  bool operator==(const Recycling&) const = default;

 private:
  using Slot = std::array<T, 1>;  // The linter would flag sizeof(T) as a mistake where T is a pointer.
};

template <typename T>
using RecycledVector = std::vector<T, Recycling<T>>;

template <typename T>
using RecycledDeque = std::deque<T, Recycling<T>>;

/// An uninitialised buffer from BlockPool, aligned to a cache line of the host.
class RecycledBytes {
 public:
  explicit RecycledBytes(std::size_t bytes) : block_(BlockPool::take(bytes + kLineBytes), {bytes + kLineBytes}) {}

  std::byte* data() const {
    return static_cast<std::byte*>(block_.get()) + -std::bit_cast<uintptr_t>(block_.get()) % kLineBytes;
  }

 private:
  static constexpr std::size_t kLineBytes = 64;

  /// The deleter, which returns the block to BlockPool.
  struct GiveBack {
    std::size_t bytes;
    void operator()(void* block) const { BlockPool::give_back(block, bytes); }
  };

  std::unique_ptr<void, GiveBack> block_;
};

}  // namespace ptosim::isa
