// The device compiler's min and max, which a kernel calls without any header.
#pragma once

#include <type_traits>

namespace ptosim::abi {

template <typename A, typename B>
using Common = std::conditional_t<std::is_same_v<A, B>, A, decltype(A{} + B{})>;

template <typename... Numbers>
struct PairOf {};
template <typename A, typename B>
struct PairOf<A, B> {
  template <typename First = A,
            typename = std::enable_if_t<std::is_convertible_v<First, double> && std::is_convertible_v<B, double>>>
  static constexpr Common<First, B> choose(bool wants_least, A a, B b) {
    const Common<First, B> first = a;
    const Common<First, B> second = b;
    return (wants_least ? second < first : first < second) ? second : first;
  }
};

}  // namespace ptosim::abi

namespace ptosim::scalar {

// A pack ranks below any other template that fits a call, so std::min and a source's own min are preferred. The
// leading number keeps these two out of a call that names a type, such as min<int>(a, b).
template <int = 0, typename... Numbers>
constexpr auto min(Numbers... numbers) -> decltype(abi::PairOf<Numbers...>::choose(true, numbers...)) {
  return abi::PairOf<Numbers...>::choose(true, numbers...);
}
template <int = 0, typename... Numbers>
constexpr auto max(Numbers... numbers) -> decltype(abi::PairOf<Numbers...>::choose(false, numbers...)) {
  return abi::PairOf<Numbers...>::choose(false, numbers...);
}

}  // namespace ptosim::scalar

using namespace ptosim::scalar;
