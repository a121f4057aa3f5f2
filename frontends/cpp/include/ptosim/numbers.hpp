// The element types that the device compiler has built in.
#pragma once
// NOLINTBEGIN(bugprone-macro-parentheses)

#include <type_traits>

#include "ptosim/abi.hpp"

namespace ptosim::abi {

/// A 16-bit float. It computes in float and rounds each result to nearest even.
template <Element Type, int Mantissa>
struct Float16 {
  static constexpr Element kElement = Type;
  static constexpr int kBias = (1 << (14 - Mantissa)) - 1;
  static constexpr uint16_t kInfinity = (2 * kBias + 1) << Mantissa;

  uint16_t bits;

  Float16() = default;
  template <typename Number, typename = std::enable_if_t<std::is_convertible_v<Number, double>>>
  constexpr Float16(Number value) : bits(rounded(static_cast<double>(value))) {}

  constexpr operator float() const {
    const uint32_t own = bits;
    if (kBias == 127) return __builtin_bit_cast(float, own << 16);
    const uint32_t sign = (own & 0x8000) << 16;
    const uint32_t shifted = (own & 0x7FFF) << 13;
    if ((own & kInfinity) == kInfinity) return __builtin_bit_cast(float, sign | shifted | 0x7F800000);
    return __builtin_bit_cast(float, sign | shifted) * 0x1p112F;
  }

  constexpr Float16 operator-() const { return -static_cast<float>(*this); }

  // Templates, so that an operand of another type takes the built-in operator on floats.
#define PTOSIM_OPERATOR(op)                                                            \
  template <typename Same, typename = std::enable_if_t<std::is_same_v<Same, Float16>>> \
  constexpr Float16 operator op(Same other) const {                                    \
    return static_cast<float>(*this) op static_cast<float>(other);                     \
  }                                                                                    \
  constexpr Float16& operator op##=(float other) { return *this = static_cast<float>(*this) op other; }
  PTOSIM_OPERATOR(+)
  PTOSIM_OPERATOR(-)
  PTOSIM_OPERATOR(*)
  PTOSIM_OPERATOR(/)
#undef PTOSIM_OPERATOR

 private:
  static constexpr uint16_t rounded(double value) {
    const auto wide = __builtin_bit_cast(uint64_t, value);
    const auto sign = static_cast<uint16_t>(wide >> 63 << 15);
    const int exponent = static_cast<int>(wide >> 52 & 0x7FF) - 1023 + kBias;
    if (__builtin_isnan(value)) return sign | kInfinity | 1 << (Mantissa - 1);
    if (exponent > 2 * kBias) return sign | kInfinity;
    const int dropped = 52 - Mantissa + (exponent < 1 ? 1 - exponent : 0);
    if (dropped > 53) return sign;
    const uint64_t digits = (wide << 12 >> 12) | uint64_t{1} << 52;
    const uint64_t kept = (digits + (uint64_t{1} << (dropped - 1)) - 1 + (digits >> dropped & 1)) >> dropped;
    // The leading digit adds one to the exponent, and a carry out of the mantissa another.
    return sign | static_cast<uint16_t>((exponent < 1 ? 0 : (exponent - 1) << Mantissa) + kept);
  }
};

uint64_t narrowed(Element type, float value);
float widened(Element type, uint64_t bits);

/// A type of one byte, which ptosim converts.
template <Element Type>
struct Float8 {
  static constexpr Element kElement = Type;

  uint8_t bits;

  Float8() = default;
  Float8(float value) : bits(static_cast<uint8_t>(narrowed(Type, value))) {}
  operator float() const { return widened(Type, bits); }
};

template <typename T, typename = void>
inline constexpr Element kOwnElement = Element::Other;
template <typename T>
inline constexpr Element kOwnElement<T, std::void_t<decltype(T::kElement)>> = T::kElement;

template <typename Qualified, typename T = std::remove_cv_t<Qualified>>
constexpr Element element_of() {
  if constexpr (std::is_same_v<T, bool>) {
    return Element::Bool;
  } else if constexpr (std::is_integral_v<T>) {
    return sizeof(T) > 8 ? Element::Other : static_cast<Element>(2 * __builtin_ctz(sizeof(T)) + std::is_unsigned_v<T>);
  } else if constexpr (std::is_enum_v<T>) {
    return element_of<std::underlying_type_t<T>>();
  } else if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
    return sizeof(T) == 4 ? Element::F32 : Element::F64;
  } else {
    return kOwnElement<T>;
  }
}
template <typename T>
inline constexpr Element kElementOf = element_of<T>();

}  // namespace ptosim::abi

using half = ptosim::abi::Float16<ptosim::abi::Element::F16, 10>;
using bfloat16_t = ptosim::abi::Float16<ptosim::abi::Element::BF16, 7>;
using float16_t = half;
#undef __fp16
#define __fp16 half  // NOLINT(bugprone-reserved-identifier)
using float32_t = float;

// A2/A3's compiler lacks these, so a source may declare global types of the same names, as PTOAS's harness does.
namespace ptosim::narrow {
using float8_e4m3_t = abi::Float8<abi::Element::F8E4M3>;
using float8_e5m2_t = abi::Float8<abi::Element::F8E5M2>;
using float8_e8m0_t = abi::Float8<abi::Element::F8E8M0>;
using hifloat8_t = abi::Float8<abi::Element::HiF8>;
using float4_e2m1x2_t = abi::Float8<abi::Element::F4E2M1x2>;
using float4_e1m2x2_t = abi::Float8<abi::Element::F4E1M2x2>;
}  // namespace ptosim::narrow
using namespace ptosim::narrow;
// NOLINTEND(bugprone-macro-parentheses)
