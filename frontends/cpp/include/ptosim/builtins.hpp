// What the device compiler declares before the first line of a source.
#pragma once
// NOLINTBEGIN(bugprone-reserved-identifier)

#include "ptosim/arguments.hpp"
#include "ptosim/compiler.hpp"
#include "ptosim/entry.hpp"
#include "ptosim/min_max.hpp"
#include "ptosim/qualifiers.hpp"

enum pipe_t : int { PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_ALL, PIPE_FIX = 10 };
enum event_t : int { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };
enum cache_line_t : int { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum dcci_dst_t : int { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };
enum mem_dsb_t : int { DSB_ALL, DSB_DDR, DSB_UB, DSB_SEQ };
// clang-format off
enum QuantMode_t : int {
  NoQuant, F322F16, F322BF16, DEQF16, VDEQF16, REQ8, VREQ8, DEQS16, VDEQS16, SHIFTS322S16, VSHIFTS322S16,
  QF322B8_PRE, VQF322B8_PRE, QF322F16_PRE, VQF322F16_PRE, QF322BF16_PRE, VQF322BF16_PRE, QF322F32_PRE, VQF322F32_PRE,
  QF322FP8_PRE, VQF322FP8_PRE, QF322HIF8_PRE, VQF322HIF8_PRE, QS322BF16_PRE, VQS322BF16_PRE,
};
// clang-format on
namespace __cce_scalar {
enum addr_cal_mode_t : int { inc, dec };
}  // namespace __cce_scalar
using __cce_scalar::addr_cal_mode_t;

extern "C" {
extern __attribute__((visibility("default"))) int64_t block_idx;
extern __attribute__((visibility("default"))) int64_t block_num;
int printf(const char* format, ...);  // NOLINT(readability-redundant-declaration)
}

#define PTOSIM_BUILTIN(Result, name, parameters, ...) \
  PTOSIM_UNCOUNTED inline Result name parameters { return (Result)::ptosim::abi::call(#name, ##__VA_ARGS__); }

PTOSIM_BUILTIN(void, set_flag, (int from, int to, int id), from, to, id)
PTOSIM_BUILTIN(void, wait_flag, (int from, int to, int id), from, to, id)
PTOSIM_BUILTIN(void, pipe_barrier, (int pipe), pipe)
PTOSIM_BUILTIN(void, get_buf, (int pipe, int64_t id, int mode), pipe, id, mode)
PTOSIM_BUILTIN(void, rls_buf, (int pipe, int64_t id, int mode), pipe, id, mode)
PTOSIM_BUILTIN(void, set_ffts_base_addr, (uint64_t address), address)
PTOSIM_BUILTIN(void, ffts_cross_core_sync, (int pipe, uint64_t message), pipe, message)
PTOSIM_BUILTIN(void, wait_flag_dev, (int64_t id), int{PIPE_S}, id)
PTOSIM_BUILTIN(void, wait_flag_dev, (int pipe, int64_t id), pipe, id)
PTOSIM_BUILTIN(void, set_intra_block, (int pipe, int64_t id), pipe, id)
PTOSIM_BUILTIN(void, wait_intra_block, (int pipe, int64_t id), pipe, id)
PTOSIM_BUILTIN(void, dcci, (const volatile void* address, int lines, int level = CACHELINE_OUT), address, lines, level)
PTOSIM_BUILTIN(void, dsb, (int scope), scope)
PTOSIM_BUILTIN(void, trap, ())
PTOSIM_BUILTIN(int64_t, get_block_idx, ())
PTOSIM_BUILTIN(int64_t, get_block_num, ())
PTOSIM_BUILTIN(int64_t, get_subblockid, ())
PTOSIM_BUILTIN(int64_t, get_subblockdim, ())
PTOSIM_BUILTIN(int64_t, get_coreid, ())
PTOSIM_BUILTIN(int64_t, get_sys_cnt, ())
PTOSIM_BUILTIN(int64_t, get_ctrl, ())
PTOSIM_BUILTIN(void, set_ctrl, (uint64_t bits), bits)
PTOSIM_BUILTIN(void, set_mask_norm, ())
PTOSIM_BUILTIN(void, set_mask_count, ())
PTOSIM_BUILTIN(void, set_vector_mask, (uint64_t high, uint64_t low), high, low)
PTOSIM_BUILTIN(void, set_atomic_none, ())
#undef PTOSIM_BUILTIN

#define __builtin_cce_ffts_cross_core_sync ffts_cross_core_sync
#define __builtin_cce_wait_flag_dev wait_flag_dev
#define __builtin_cce_set_intra_block set_intra_block
#define __builtin_cce_wait_intra_block wait_intra_block
#define __cce_get_tile_ptr(pointer) (pointer)

// The bytes from alloca lie below the frame, so nothing else fills them.
#define __builtin_alloca(bytes)                                   \
  ({                                                              \
    const size_t ptosim_bytes = (bytes);                          \
    void* ptosim_start = __builtin_alloca(ptosim_bytes);          \
    ::ptosim::abi::fill_with_garbage(ptosim_start, ptosim_bytes); \
    ptosim_start;                                                 \
  })
#if !defined(__clang__) && !defined(__builtin_assume)
#define __builtin_assume(condition) static_cast<void>(0)
#endif

constexpr uint64_t sbitset1(uint64_t bits, int bit) { return bits | uint64_t{1} << bit; }
constexpr uint64_t sbitset0(uint64_t bits, int bit) { return bits & ~(uint64_t{1} << bit); }

// ptosim's cores have no instruction cache, so there is nothing to fetch ahead or to wait for.
inline void preload(const void* /*code*/, int64_t /*lines*/) {}
inline int64_t get_icache_prl_st() { return 0; }

template <typename T>
T ld_dev(T* pointer, int16_t offset_bytes) {
  return static_cast<T>(ptosim::abi::call("ld_dev", pointer, offset_bytes, sizeof(T)));
}
template <typename Value, typename T>
void st_dev(Value value, T* pointer, int16_t offset_bytes) {
  ptosim::abi::call("st_dev", pointer, offset_bytes, sizeof(T), static_cast<T>(value));
}

// These take the size of an element from their first pointer. ptosim names those that it lacks when one runs, so that
// the other kernels of a source still work.
#define PTOSIM_RAW(name)                                                      \
  template <typename T, typename... Args>                                     \
  void name(T* first, Args... args) {                                         \
    ::ptosim::abi::call(#name, ::ptosim::abi::kElementOf<T>, first, args...); \
  }
namespace ptosim::abi {
inline Arg arg_of(Element element) { return {Arg::Kind::Option, element, static_cast<uint64_t>(element), "Element"}; }
}  // namespace ptosim::abi
PTOSIM_RAW(copy_gm_to_ubuf)
PTOSIM_RAW(copy_ubuf_to_gm)
PTOSIM_RAW(copy_ubuf_to_ubuf)
PTOSIM_RAW(copy_gm_to_cbuf)
PTOSIM_RAW(copy_cbuf_to_gm)
PTOSIM_RAW(copy_cbuf_to_ubuf)
PTOSIM_RAW(copy_ubuf_to_cbuf)
PTOSIM_RAW(copy_ubuf_to_gm_align_v2)
PTOSIM_RAW(create_cbuf_matrix)
PTOSIM_RAW(vector_dup)
PTOSIM_RAW(copy_gm_to_cbuf_align_v2)
PTOSIM_RAW(copy_matrix_cc_to_gm)
#undef PTOSIM_RAW

#define PTOSIM_LACKING(name)                     \
  template <typename... Types, typename... Args> \
  void name(Args&&...) {                         \
    ::ptosim::abi::call(#name);                  \
  }
PTOSIM_LACKING(set_nd_para)
PTOSIM_LACKING(load_cbuf_to_ca_mx)
PTOSIM_LACKING(load_cbuf_to_cb_mx)
PTOSIM_LACKING(mad_mx)

namespace cce {
template <typename Value>
auto promoted(Value value) {
  if constexpr (std::is_class_v<Value>) {
    return static_cast<double>(value);
  } else {
    return value;
  }
}
template <typename... Values>
void printf(const char* format, Values... values) {
  ::printf(format, promoted(values)...);
}
}  // namespace cce
// NOLINTEND(bugprone-reserved-identifier)
