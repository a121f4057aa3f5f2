// What A5's compiler declares for SIMT functions. Each builtin only packs its operands for one call into ptosim.
#pragma once
// NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses,readability-identifier-naming)

#include "ptosim/arguments.hpp"

namespace cce {
struct dim3 {
  constexpr dim3(uint32_t own_x = 1, uint32_t own_y = 1, uint32_t own_z = 1) : x(own_x), y(own_y), z(own_z) {}

  uint32_t x, y, z;
};
}  // namespace cce

namespace ptosim::simt {

using Kind = abi::ThreadOp::Kind;

/// Two numbers that a thread holds as one value.
template <typename T>
struct alignas(2 * sizeof(T)) Pair {
  T x, y;
};

template <typename T>
inline constexpr abi::ThreadOp::Type kTypeOf{abi::kElementOf<T>, false};
template <typename T>
inline constexpr abi::ThreadOp::Type kTypeOf<Pair<T>>{abi::kElementOf<T>, true};

template <size_t Bytes>
using Bits =
    std::conditional_t<Bytes == 8, uint64_t,
                       std::conditional_t<Bytes == 4, uint32_t, std::conditional_t<Bytes == 2, uint16_t, uint8_t>>>;

template <typename T>
PTOSIM_UNCOUNTED uint64_t bits_of(T value) {
  return __builtin_bit_cast(Bits<sizeof(T)>, value);
}

/// Runs an op of isa/simt on values of type T.
template <typename Result, typename T = Result>
PTOSIM_UNCOUNTED Result run(const char* name, const char* row, uint64_t a = 0, uint64_t b = 0, uint64_t c = 0) {
  const uint64_t bits = abi::run_thread_op({name, Kind::Row, row, kTypeOf<T>, {}, {a, b, c}});
  return __builtin_bit_cast(Result, static_cast<Bits<sizeof(Result)>>(bits));
}

template <typename To, typename From>
PTOSIM_UNCOUNTED To convert(const char* name, const char* rounding, From value) {
  const uint64_t bits =
      abi::run_thread_op({name, Kind::Convert, rounding, kTypeOf<From>, kTypeOf<To>, {bits_of(value)}});
  return __builtin_bit_cast(To, static_cast<Bits<sizeof(To)>>(bits));
}

// ptosim puts the next four into the SIMT functions that it rewrites.

PTOSIM_UNCOUNTED inline cce::dim3 ask(const char* name, const char* x, const char* y, const char* z) {
  return {run<uint32_t>(name, x), run<uint32_t>(name, y), run<uint32_t>(name, z)};
}
PTOSIM_UNCOUNTED inline void check_launch_bound(uint64_t threads) {
  abi::run_thread_op({"launch bound", Kind::Bound, "", {}, {}, {threads}});
}
/// `key` stands for the variable's declaration.
PTOSIM_UNCOUNTED inline uint64_t static_ub(const void* key, uint64_t bytes) {
  return abi::run_thread_op({"__ubuf__", Kind::StaticUb, "", {}, {}, {reinterpret_cast<uintptr_t>(key), bytes}});
}
/// Counts both the start and the end of a trip, so that the loop's condition lies between the trips.
struct Trip {
  PTOSIM_UNCOUNTED explicit Trip(abi::ThreadLoop& own) : loop(own) { ++loop.steps; }
  PTOSIM_UNCOUNTED ~Trip() { ++loop.steps; }

  abi::ThreadLoop& loop;
};

}  // namespace ptosim::simt

namespace cce {
template <auto Function, typename... Args>
void async_invoke(dim3 threads, Args... args) {
  const auto body = [=] { Function(args...); };
  static_assert(std::is_trivially_copyable_v<decltype(body)>, "a SIMT function takes only plain values and pointers");
  void (*const start)(const void*) = [](const void* copy) { (*static_cast<decltype(body)*>(copy))(); };
  ptosim::abi::run_thread_op({"async_invoke",
                              ptosim::simt::Kind::Launch,
                              "",
                              {},
                              {},
                              {threads.x, threads.y, threads.z, reinterpret_cast<uintptr_t>(start),
                               reinterpret_cast<uintptr_t>(&body), sizeof body}});
}
}  // namespace cce

// Each of these declares a function under one name, so that findings can name it as the source does.
#define PTOSIM_THREAD_QUERY(Result, name, row) \
  PTOSIM_UNCOUNTED inline Result name() { return ::ptosim::simt::run<Result>(#name, #row); }
#define PTOSIM_THREAD_SYNC(name, kind) \
  PTOSIM_UNCOUNTED inline void name() { ::ptosim::abi::run_thread_op({#name, ::ptosim::simt::Kind::kind, ""}); }
#define PTOSIM_THREAD_UNARY(name, row)                                          \
  template <typename T>                                                         \
  PTOSIM_UNCOUNTED T name(T value) {                                            \
    return ::ptosim::simt::run<T>(#name, #row, ::ptosim::simt::bits_of(value)); \
  }
#define PTOSIM_THREAD_VOTE(Result, name, row)                                \
  PTOSIM_UNCOUNTED inline Result name(int32_t predicate) {                   \
    return ::ptosim::simt::run<Result>(#name, #row, predicate != 0 ? 1 : 0); \
  }
#define PTOSIM_THREAD_SHUFFLE(name, row)                                                        \
  template <typename T>                                                                         \
  PTOSIM_UNCOUNTED T name(T value, uint32_t control, uint32_t width = 32) {                     \
    return ::ptosim::simt::run<T>(#name, #row, ::ptosim::simt::bits_of(value), control, width); \
  }
#define PTOSIM_THREAD_ATOMIC(name, row)                                                                               \
  template <typename Element, typename T = std::remove_cv_t<Element>>                                                 \
  PTOSIM_UNCOUNTED T name(Element* address, std::common_type_t<T> value) {                                            \
    return ::ptosim::simt::run<T>(#name, #row, reinterpret_cast<uintptr_t>(address), ::ptosim::simt::bits_of(value)); \
  }
#define PTOSIM_THREAD_CAS(name)                                                                           \
  template <typename Element, typename T = std::remove_cv_t<Element>>                                     \
  PTOSIM_UNCOUNTED T name(Element* address, std::common_type_t<T> compare, std::common_type_t<T> value) { \
    return ::ptosim::simt::run<T>(#name, "atomic_cas", reinterpret_cast<uintptr_t>(address),              \
                                  ::ptosim::simt::bits_of(compare), ::ptosim::simt::bits_of(value));      \
  }

PTOSIM_THREAD_QUERY(uint32_t, __cce_simt_get_TID_X, get_tid_x)
PTOSIM_THREAD_QUERY(uint32_t, __cce_simt_get_TID_Y, get_tid_y)
PTOSIM_THREAD_QUERY(uint32_t, __cce_simt_get_TID_Z, get_tid_z)
PTOSIM_THREAD_QUERY(uint64_t, __cce_simt_get_CLOCK64, get_clock64)
PTOSIM_THREAD_SYNC(__sync_workitems, Barrier)
PTOSIM_THREAD_SYNC(__threadfence, Fence)
PTOSIM_THREAD_SYNC(__threadfence_block, Fence)
PTOSIM_THREAD_VOTE(int32_t, __all, vote_all)
PTOSIM_THREAD_VOTE(int32_t, __any, vote_any)
PTOSIM_THREAD_VOTE(uint32_t, __ballot, vote_ballot)
PTOSIM_UNCOUNTED inline uint32_t __activemask() {
  return ptosim::simt::run<uint32_t>("__activemask", "vote_ballot", 1);
}
PTOSIM_THREAD_SHUFFLE(__shfl, shuffle_idx)
PTOSIM_THREAD_SHUFFLE(__shfl_up, shuffle_up)
PTOSIM_THREAD_SHUFFLE(__shfl_down, shuffle_down)
PTOSIM_THREAD_SHUFFLE(__shfl_xor, shuffle_bfly)
PTOSIM_THREAD_UNARY(__reduce_add, redux_add)
PTOSIM_THREAD_UNARY(__reduce_max, redux_max)
PTOSIM_THREAD_UNARY(__reduce_min, redux_min)
PTOSIM_UNCOUNTED inline float __builtin_cce_redux_add_f32(float value) {
  return ptosim::simt::run<float>("__builtin_cce_redux_add_f32", "redux_add", ptosim::simt::bits_of(value));
}
PTOSIM_UNCOUNTED inline float __builtin_cce_expf(float value) {
  return ptosim::simt::run<float>("__builtin_cce_expf", "exp", ptosim::simt::bits_of(value));
}
PTOSIM_THREAD_ATOMIC(atomicExch, atomic_exch)
PTOSIM_THREAD_ATOMIC(atomicAdd, atomic_add)
PTOSIM_THREAD_ATOMIC(atomicSub, atomic_sub)
PTOSIM_THREAD_ATOMIC(atomicMin, atomic_min)
PTOSIM_THREAD_ATOMIC(atomicMax, atomic_max)
PTOSIM_THREAD_ATOMIC(atomicAnd, atomic_and)
PTOSIM_THREAD_ATOMIC(atomicOr, atomic_or)
PTOSIM_THREAD_ATOMIC(atomicXOr, atomic_xor)
PTOSIM_THREAD_ATOMIC(atomicInc, atomic_inc)
PTOSIM_THREAD_ATOMIC(atomicDec, atomic_dec)
PTOSIM_THREAD_CAS(atomicCAS)
// NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses,readability-identifier-naming)
