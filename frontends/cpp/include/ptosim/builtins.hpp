// What the device compiler declares before the first line of a source.
#pragma once
// NOLINTBEGIN(bugprone-reserved-identifier)

#include "ptosim/arguments.hpp"
#include "ptosim/compiler.hpp"
#include "ptosim/entry.hpp"
#include "ptosim/min_max.hpp"
#include "ptosim/qualifiers.hpp"
#if defined(__NPU_ARCH__) && __NPU_ARCH__ != 2201
#include "ptosim/threads.hpp"
#endif

#if defined(__NPU_ARCH__) && __NPU_ARCH__ != 2201
#include "ptosim/registers.hpp"
#endif

enum pipe_t : int { PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_ALL, PIPE_FIX = 10 };
enum event_t : int { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };
enum cache_line_t : int { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum dcci_dst_t : int { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };
enum mem_dsb_t : int { DSB_ALL, DSB_DDR, DSB_UB, DSB_SEQ };
// clang-format off
enum QuantMode_t : int {
  NoQuant, F322F16, VQF322HIF8_PRE, QF322HIF8_PRE, VREQ8 = 8, REQ8, VDEQF16, DEQF16, VSHIFTS322S16, SHIFTS322S16,
  VQF322F32_PRE, QF322F32_PRE, F322BF16, VQF322B8_PRE = 23, QF322B8_PRE, VDEQS16 = 27, DEQS16, VQF322F16_PRE = 31,
  QF322F16_PRE, VQF322BF16_PRE, QF322BF16_PRE, VQS322BF16_PRE, QS322BF16_PRE, VQF322FP8_PRE = 12,
  QF322FP8_PRE, VQF322HIF8_PRE_HYBRID = 4, QF322HIF8_PRE_HYBRID,
};
enum Order_t : int { VALUE_INDEX, INDEX_VALUE, ONLY_VALUE, ONLY_INDEX };
enum pad_t : int { PAD_NONE, PAD_MODE1, PAD_MODE2, PAD_MODE3, PAD_MODE4, PAD_MODE5, PAD_MODE6, PAD_MODE7, PAD_MODE8 };
enum bm_t : int { BM_DISABLE, BM_ENABLE };
enum ub_addr8_t : int { VA0, VA1, VA2, VA3, VA4, VA5, VA6, VA7 };
enum atomic_type_t : int { ATOMIC_NONE, ATOMIC_F32, ATOMIC_F16, ATOMIC_S16, ATOMIC_S32, ATOMIC_S8, ATOMIC_BF16 };
enum atomic_op_t : int { ATOMIC_SUM };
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
#undef PTOSIM_BUILTIN

// ptosim's own headers call these machine instructions. It declares the others from their rows, in place of the mark.
#define PTOSIM_INSTRUCTION(name, ...) \
  ::ptosim::abi::issue(#name, ::ptosim::abi::Element::Other, ::ptosim::abi::Element::Other, __VA_ARGS__)
PTOSIM_UNCOUNTED inline int64_t get_ctrl() { return static_cast<int64_t>(PTOSIM_INSTRUCTION(get_ctrl, 0)); }
PTOSIM_UNCOUNTED inline void set_ctrl(uint64_t bits) { PTOSIM_INSTRUCTION(set_ctrl, 1, bits); }
PTOSIM_UNCOUNTED inline void set_vector_mask(uint64_t high, uint64_t low) {
  PTOSIM_INSTRUCTION(set_vector_mask, 2, high, low);
}
#undef PTOSIM_INSTRUCTION
struct PtosimMachineInstructions;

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

/// The device compiler's way to write an address as a constant.
constexpr uint64_t get_imm(uint64_t value) { return value; }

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

namespace ptosim::abi {
inline Arg arg_of(Element element) { return {Arg::Kind::Option, element, static_cast<uint64_t>(element), "Element"}; }
}  // namespace ptosim::abi

// ptosim names a builtin that it lacks when that runs, so that the other kernels of a source still work.
#define PTOSIM_LACKING(name)                     \
  template <typename... Types, typename... Args> \
  void name(Args&&...) {                         \
    ::ptosim::abi::call(#name);                  \
  }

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
