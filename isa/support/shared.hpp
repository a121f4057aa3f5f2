// A counted pointer to a recycled block, for what each instruction makes and soon drops. All owners of one value must
// be on one thread, which makes it several times as cheap as a std::shared_ptr.
#pragma once

#include <compare>
#include <type_traits>

#include "isa/support/recycling.hpp"

namespace ptosim::isa {

template <typename T>
struct SharedBlock {
  static void* operator new(std::size_t bytes) { return Blocks::take(bytes); }
  static void operator delete(void* block, std::size_t bytes) { Blocks::give_back(block, bytes); }

  std::size_t owners = 1;
  T value;
};

template <typename T>
class Shared {
 public:
  using Block = SharedBlock<std::remove_const_t<T>>;

  Shared() = default;
  Shared(std::nullptr_t) {}
  Shared(const Shared& other) : block_(other.another_owner()) {}
  Shared(Shared&& other) noexcept : block_(std::exchange(other.block_, nullptr)) {}
  /// To const.
  template <typename Other, typename = std::enable_if_t<std::is_same_v<const Other, T>>>
  Shared(const Shared<Other>& other) : block_(other.another_owner()) {}
  Shared& operator=(Shared other) noexcept {
    std::swap(block_, other.block_);
    return *this;
  }
  ~Shared() {
    if (block_ != nullptr && --block_->owners == 0) destroy(block_);
  }

  /// With its members' defaults. Empty braces would clear all of it first, which is slow for a large value.
  static Shared make() {
    Shared result;
    result.block_ = new Block;
    return result;
  }
  /// The arguments go between braces.
  template <typename... Args>
  static Shared make(Args&&... args) {
    Shared result;
    result.block_ = new Block{1, T{std::forward<Args>(args)...}};
    return result;
  }

  T* get() const { return block_ != nullptr ? &block_->value : nullptr; }
  T& operator*() const { return block_->value; }
  T* operator->() const { return &block_->value; }
  explicit operator bool() const { return block_ != nullptr; }
  bool is_only_owner() const { return block_ != nullptr && block_->owners == 1; }
  bool operator==(const Shared&) const = default;
  auto operator<=>(const Shared& other) const { return std::compare_three_way()(block_, other.block_); }

 private:
  template <typename Other>
  friend class Shared;

  Block* another_owner() const {
    if (block_ != nullptr) ++block_->owners;
    return block_;
  }
  [[gnu::noinline]] static void destroy(Block* block) { delete block; }

  Block* block_ = nullptr;
};

}  // namespace ptosim::isa
