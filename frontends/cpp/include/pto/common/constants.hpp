// The library's named sizes, and its small helpers.
#pragma once

#include "pto/common/type.hpp"
#include "ptosim/builtins.hpp"

#define PTO_DIV_ROUNDUP(value, unit) (((value) + (unit)-1) / (unit))
#define PTO_CEIL(value, unit) (PTO_DIV_ROUNDUP(value, unit) * (unit))

#define DEBUG_CHECK(condition, message) \
  ((condition) ? void() : void(::ptosim::abi::call("trap", ::ptosim::abi::text_arg(message))))
#ifdef _DEBUG
#define PTO_ASSERT(condition, message) DEBUG_CHECK(condition, message)
#else
#define PTO_ASSERT(condition, message) ((void)0)
#endif

// These tell the vendor's loader which cores to start. ptosim finds that in the source, or takes --kind.
#define PTO_SYNCALL_AIV_KERNEL_META(kernel) static_assert(true)
#define PTO_SYNCALL_AIC_KERNEL_META(kernel) static_assert(true)
#define PTO_SYNCALL_MIX_AIC_KERNEL_META(kernel, cubes, vectors) \
  static_assert((cubes) == 1 && (vectors) == 2, "ptosim's mixed blocks have one cube core and two vector cores")

namespace ptosim::abi {
/// For the overloads that stand beside the library's enumerations.
using pto::arg_of;
}  // namespace ptosim::abi

namespace pto {

inline constexpr int REPEAT_BYTE = 256, REPEAT_MAX = 255, REPEAT_STRIDE_MAX = 255, BLOCK_BYTE_SIZE = 32, BLOCK_LEN = 16;
inline constexpr int CUBE_BLOCK_SIZE = 512, C0_SIZE_BYTE = 32, FRACTAL_NZ_ROW = 16, FRACTAL_ZZ_ROW = 16;
inline constexpr int ACC_C0_SIZE = 16, FIXP_BURST_UNIT_LEN = 64, MX_COL_LEN = 2, MX_ROW_LEN = 16, MX_BLOCK_SIZE = 32;
inline constexpr int MAD_MODE_BIT = 46, MAD_ROUND_MODE_BIT = 47, EVENT_ID_MAX = 8;
inline constexpr uint32_t SHIFT_BLOCK_LEN = 4, SHIFT_BLOCK_BYTE = 5, SHIFT_FRACTAL_BYTE = 9, SHIFT_MX_ADDR = 4;
inline constexpr uint32_t TMP_UB_SIZE = 8 << 10, TMP_UB_OFFSET = 184 << 10, B4_C0_SIZE = 64;
inline constexpr uint64_t BLOCK_MAX_PER_REPEAT = 8, MASK_LEN = 64;

constexpr int32_t CeilDivision(int32_t value, int32_t unit) { return unit == 0 ? 0 : PTO_DIV_ROUNDUP(value, unit); }
constexpr uint32_t CeilAlignment(uint32_t value, uint32_t unit) { return unit == 0 ? 0 : PTO_CEIL(value, unit); }

template <typename T, typename... Types>
inline constexpr bool isSupportType = (std::is_same_v<T, Types> || ...);

template <MaskPattern Pattern>
constexpr int GetTimesByMask() {
  return Pattern == MaskPattern::P1111 ? 1 : Pattern <= MaskPattern::P1010 ? 2 : 4;
}

constexpr bool isCustomPadValue(PadValue pad) { return pad >= PadValue::CustomBase; }
constexpr uint32_t getCustomPadBits(PadValue pad) { return static_cast<uint32_t>(pad); }

template <typename Number>
constexpr PadValue PadValueCustom(Number value) {
  using Bits =
      std::conditional_t<sizeof value == 4, uint32_t, std::conditional_t<sizeof value == 2, uint16_t, uint8_t>>;
  return static_cast<PadValue>(static_cast<uint64_t>(PadValue::CustomBase) | __builtin_bit_cast(Bits, value));
}
constexpr PadValue PadValueCustom16(uint16_t bits) { return PadValueCustom(bits); }
template <auto Value>
inline constexpr PadValue PadCustom =
    PadValueCustom(static_cast<std::conditional_t<std::is_integral_v<decltype(Value)>, uint32_t, float>>(Value));

inline uint64_t GetScaleAddr(const void* factor) {
  return static_cast<uint32_t>(reinterpret_cast<uintptr_t>(factor)) >> SHIFT_MX_ADDR;
}

inline void SetContinuousMask(unsigned lanes) {
  const auto ones = [](unsigned count) { return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1; };
  set_vector_mask(ones(lanes > 64 ? lanes - 64 : 0), ones(lanes));
}
inline void SetVectorCount(uint64_t count) { set_vector_mask(0, count); }

}  // namespace pto
