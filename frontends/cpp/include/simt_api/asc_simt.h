// ptosim's stand-in for the vendor's SIMT API. Each of that API's other headers brings in this one.
#pragma once
// NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses,readability-identifier-naming)

#include <math.h>

#include "ptosim/threads.hpp"

using cce::dim3;

template <auto Function, typename... Args>
void asc_vf_call([[maybe_unused]] dim3 threads, [[maybe_unused]] Args... args) {
#ifndef __DAV_CUBE__
  cce::async_invoke<Function>(threads, args...);
#endif
}

// ---- Short vectors

namespace ptosim::simt {
template <typename T>
struct alignas(4 * sizeof(T)) Quad {
  T x, y, z, w;
};
}  // namespace ptosim::simt

#define PTOSIM_SHORT_VECTORS(stem, T)                        \
  using stem##2 = ptosim::simt::Pair<T>;                     \
  using stem##4 = ptosim::simt::Quad<T>;                     \
  inline stem##2 make_##stem##2(T x, T y) { return {x, y}; } \
  inline stem##4 make_##stem##4(T x, T y, T z, T w) { return {x, y, z, w}; }
PTOSIM_SHORT_VECTORS(char, signed char)
PTOSIM_SHORT_VECTORS(uchar, unsigned char)
PTOSIM_SHORT_VECTORS(short, short)
PTOSIM_SHORT_VECTORS(ushort, unsigned short)
PTOSIM_SHORT_VECTORS(int, int)
PTOSIM_SHORT_VECTORS(uint, unsigned)
PTOSIM_SHORT_VECTORS(long, long)
PTOSIM_SHORT_VECTORS(ulong, unsigned long)
PTOSIM_SHORT_VECTORS(longlong, long long)
PTOSIM_SHORT_VECTORS(ulonglong, unsigned long long)
PTOSIM_SHORT_VECTORS(float, float)
#undef PTOSIM_SHORT_VECTORS
using half2 = ptosim::simt::Pair<half>;
using bfloat16x2_t = ptosim::simt::Pair<bfloat16_t>;
inline half2 make_half2(half x, half y) { return {x, y}; }
inline bfloat16x2_t make_bfloat162(bfloat16_t x, bfloat16_t y) { return {x, y}; }

// ---- Lanes, barriers and atomics

PTOSIM_THREAD_QUERY(int32_t, laneid, get_laneid)
PTOSIM_THREAD_QUERY(int32_t, lanemask_eq, get_lanemask_eq)
PTOSIM_THREAD_QUERY(int32_t, lanemask_lt, get_lanemask_lt)
PTOSIM_THREAD_QUERY(int32_t, lanemask_le, get_lanemask_le)
PTOSIM_THREAD_QUERY(int32_t, lanemask_ge, get_lanemask_ge)
PTOSIM_THREAD_QUERY(int32_t, lanemask_gt, get_lanemask_gt)
PTOSIM_THREAD_SYNC(asc_syncthreads, Barrier)
PTOSIM_THREAD_SYNC(asc_threadfence, Fence)
PTOSIM_THREAD_SYNC(asc_threadfence_block, Fence)
PTOSIM_THREAD_VOTE(int32_t, asc_all, vote_all)
PTOSIM_THREAD_VOTE(int32_t, asc_any, vote_any)
PTOSIM_THREAD_VOTE(uint32_t, asc_ballot, vote_ballot)
inline uint32_t asc_activemask() { return __activemask(); }
PTOSIM_THREAD_SHUFFLE(asc_shfl, shuffle_idx)
PTOSIM_THREAD_SHUFFLE(asc_shfl_up, shuffle_up)
PTOSIM_THREAD_SHUFFLE(asc_shfl_down, shuffle_down)
PTOSIM_THREAD_SHUFFLE(asc_shfl_xor, shuffle_bfly)
PTOSIM_THREAD_UNARY(asc_reduce_add, redux_add)
PTOSIM_THREAD_UNARY(asc_reduce_max, redux_max)
PTOSIM_THREAD_UNARY(asc_reduce_min, redux_min)
PTOSIM_THREAD_ATOMIC(asc_atomic_exch, atomic_exch)
PTOSIM_THREAD_ATOMIC(asc_atomic_add, atomic_add)
PTOSIM_THREAD_ATOMIC(asc_atomic_sub, atomic_sub)
PTOSIM_THREAD_ATOMIC(asc_atomic_min, atomic_min)
PTOSIM_THREAD_ATOMIC(asc_atomic_max, atomic_max)
PTOSIM_THREAD_ATOMIC(asc_atomic_and, atomic_and)
PTOSIM_THREAD_ATOMIC(asc_atomic_or, atomic_or)
PTOSIM_THREAD_ATOMIC(asc_atomic_xor, atomic_xor)
PTOSIM_THREAD_ATOMIC(asc_atomic_inc, atomic_inc)
PTOSIM_THREAD_ATOMIC(asc_atomic_dec, atomic_dec)
PTOSIM_THREAD_CAS(asc_atomic_cas)

// ---- Loads and stores with hints for the caches

template <typename T>
T asc_ldca(const T* address) {
  return *address;
}
template <typename T>
T asc_ldcg(const T* address) {
  using Word = std::conditional_t<(sizeof(T) > 8), uint64_t, ptosim::simt::Bits<sizeof(T)>>;
  struct {
    Word words[sizeof(T) / sizeof(Word)];
  } value;
  for (size_t i = 0; i < sizeof(T) / sizeof(Word); ++i)
    value.words[i] = reinterpret_cast<const volatile Word*>(address)[i];
  return __builtin_bit_cast(T, value);
}
template <typename T>
void asc_stcg(T* address, std::common_type_t<T> value) {
  *address = value;
}
template <typename T>
void asc_stwt(T* address, std::common_type_t<T> value) {
  *address = value;
}

// ---- Arithmetic. The functions of float that C has come from math.h.

#define PTOSIM_THREAD_BINARY(Result, T, name, row)                                                        \
  PTOSIM_UNCOUNTED inline Result name(T a, T b) {                                                         \
    return ptosim::simt::run<Result, T>(#name, #row, ptosim::simt::bits_of(a), ptosim::simt::bits_of(b)); \
  }
PTOSIM_THREAD_BINARY(int, int, __mulhi, mulhi)
PTOSIM_THREAD_BINARY(unsigned, unsigned, __umulhi, mulhi)
PTOSIM_THREAD_BINARY(long long, long long, __mul64hi, mulhi)
PTOSIM_THREAD_BINARY(unsigned long long, unsigned long long, __umul64hi, mulhi)
PTOSIM_THREAD_BINARY(long long, int, __mul_i32toi64, mul_i32toi64)
PTOSIM_THREAD_BINARY(unsigned long long, unsigned, __mul_i32toi64, mul_i32toi64)
PTOSIM_UNCOUNTED inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  return ptosim::simt::run<unsigned>("__byte_perm", "prmt", high, low, selector);
}
inline int __popc(unsigned bits) { return __builtin_popcount(bits); }
inline int __clz(int bits) { return bits == 0 ? 32 : __builtin_clz(bits); }
inline int __ffs(int bits) { return __builtin_ffs(bits); }
inline float rsqrtf(float value) { return 1 / sqrtf(value); }
inline float fdividef(float a, float b) { return a / b; }

#define PTOSIM_HALF_FUNCTIONS(T, max, min, fma)                                                  \
  PTOSIM_THREAD_BINARY(T, T, max, fmax)                                                          \
  PTOSIM_THREAD_BINARY(T, T, min, fmin)                                                          \
  PTOSIM_UNCOUNTED inline T fma(T a, T b, T c) {                                                 \
    return ptosim::simt::run<T>(#fma, "fma", ptosim::simt::bits_of(a), ptosim::simt::bits_of(b), \
                                ptosim::simt::bits_of(c));                                       \
  }
PTOSIM_HALF_FUNCTIONS(half, __hmax, __hmin, __hfma)
PTOSIM_HALF_FUNCTIONS(bfloat16_t, __hmax, __hmin, __hfma)
PTOSIM_HALF_FUNCTIONS(half2, __hmaxx2, __hminx2, __hfmax2)
PTOSIM_HALF_FUNCTIONS(bfloat16x2_t, __hmaxx2, __hminx2, __hfmax2)
#undef PTOSIM_HALF_FUNCTIONS
#undef PTOSIM_THREAD_BINARY
PTOSIM_THREAD_UNARY(__habs, absf)
PTOSIM_THREAD_UNARY(__habsx2, absf)
PTOSIM_THREAD_UNARY(hsqrt, sqrt)
PTOSIM_THREAD_UNARY(h2sqrt, sqrt)
PTOSIM_THREAD_UNARY(hexp, exp)
PTOSIM_THREAD_UNARY(h2exp, exp)
PTOSIM_THREAD_UNARY(hlog, log)
PTOSIM_THREAD_UNARY(h2log, log)
PTOSIM_THREAD_UNARY(hceil, ceil)
PTOSIM_THREAD_UNARY(hfloor, floor)
PTOSIM_THREAD_UNARY(hrint, rint)

// ---- Conversions

#define PTOSIM_CONVERSION(name, To, From, letter) \
  PTOSIM_UNCOUNTED inline To name(From value) { return ptosim::simt::convert<To>(#name, letter, value); }
#define PTOSIM_CONVERSIONS(name, To, From)     \
  PTOSIM_CONVERSION(name##_rn, To, From, "r")  \
  PTOSIM_CONVERSION(name##_rna, To, From, "a") \
  PTOSIM_CONVERSION(name##_rd, To, From, "f")  \
  PTOSIM_CONVERSION(name##_ru, To, From, "c")  \
  PTOSIM_CONVERSION(name##_rz, To, From, "z")
#define PTOSIM_BOTH_WAYS(a, A, b, B) PTOSIM_CONVERSIONS(__##a##2##b, B, A) PTOSIM_CONVERSIONS(__##b##2##a, A, B)
PTOSIM_BOTH_WAYS(float, float, int, int)
PTOSIM_BOTH_WAYS(float, float, uint, unsigned)
PTOSIM_BOTH_WAYS(float, float, ll, long long)
PTOSIM_BOTH_WAYS(float, float, ull, unsigned long long)
PTOSIM_BOTH_WAYS(half, half, int, int)
PTOSIM_BOTH_WAYS(half, half, uint, unsigned)
PTOSIM_BOTH_WAYS(bfloat16, bfloat16_t, int, int)
PTOSIM_BOTH_WAYS(bfloat16, bfloat16_t, uint, unsigned)
PTOSIM_CONVERSIONS(__float2float, float, float)
PTOSIM_CONVERSIONS(__float2half, half, float)
PTOSIM_CONVERSIONS(__float2bfloat16, bfloat16_t, float)
PTOSIM_CONVERSIONS(__float22half2, half2, float2)
PTOSIM_CONVERSIONS(__float22bfloat162, bfloat16x2_t, float2)
PTOSIM_CONVERSION(__float2half, half, float, "r")
PTOSIM_CONVERSION(__float2bfloat16, bfloat16_t, float, "r")
PTOSIM_CONVERSION(__half2float, float, half, "r")
PTOSIM_CONVERSION(__bfloat162float, float, bfloat16_t, "r")
#undef PTOSIM_BOTH_WAYS
#undef PTOSIM_CONVERSIONS
#undef PTOSIM_CONVERSION
inline int __float_as_int(float value) { return __builtin_bit_cast(int, value); }
inline unsigned __float_as_uint(float value) { return __builtin_bit_cast(unsigned, value); }
inline float __int_as_float(int bits) { return __builtin_bit_cast(float, bits); }
inline float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
// NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses,readability-identifier-naming)
