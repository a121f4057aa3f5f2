// A reference-counted pointer to recycled memory, for the values that each instruction makes and soon drops. All owners
// of one value must be on one thread, which makes it several times as cheap as a std::shared_ptr.
#pragma once

#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>
#include <type_traits>
#include <utility>

#include "isa/support/recycling.hpp"

namespace ptosim::isa {

/// A value together with the count of its owners.
template <typename T>
struct Counted final : T, boost::intrusive_ref_counter<Counted<T>, boost::thread_unsafe_counter> {
  /// Leaves the members with their own defaults. Empty braces would first clear the whole value, which is slow.
  Counted() {}
  template <typename... Args>
  explicit Counted(std::in_place_t /*tag*/, Args&&... args) : T{std::forward<Args>(args)...} {}
  [[gnu::noinline]] ~Counted() = default;

  static void* operator new(std::size_t bytes) { return BlockPool::take(bytes); }
  static void operator delete(void* block, std::size_t bytes) { BlockPool::give_back(block, bytes); }
};

template <typename T>
using Shared = boost::intrusive_ptr<Counted<T>>;
template <typename T>
using SharedConst = boost::intrusive_ptr<const Counted<T>>;

/// Makes a T as if the arguments stood between braces.
template <typename T, typename... Args>
Shared<T> make_counted(Args&&... args) {
  if constexpr (sizeof...(Args) == 0) {
    return new Counted<T>;
  } else {
    return new Counted<T>(std::in_place, std::forward<Args>(args)...);
  }
}

}  // namespace ptosim::isa
