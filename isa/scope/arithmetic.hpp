// The functions that register ops apply to each lane. They work on vectors of any length, so VPTO and VMI share them.
#pragma once

#include "isa/scope/form.hpp"
#include "isa/simd/loops.hpp"

namespace ptosim::isa::scope {

/// A function of the lanes a, b and c.
enum class Function : uint8_t {
  Add,
  Subtract,
  Multiply,
  Divide,
  Maximum,
  Minimum,
  And,
  Or,
  Xor,
  ShiftLeft,
  ShiftRight,
  LeakyRelu,           // a if it is positive, and else a * b.
  AbsoluteDifference,  // |a - b|.
  Copy,
  Absolute,
  Negate,
  Relu,
  Not,
  Exp,
  Log,
  Root,
  MultiplyAdd,  // a * b + c, rounded once.
};

/// A comparison of the lanes a and b.
enum class Comparison : uint8_t { Eq, Ne, Lt, Le, Gt, Ge };

/// Where a function takes a, b and c from: each is the position of a source, or kFromScalar for the first scalar.
using Inputs = std::array<int32_t, 3>;
inline constexpr int32_t kFromScalar = -1;

/// Makes a form compute its first result by applying a function to each lane, whatever its mask.
void compute_lanewise(Form& form, Function function, const Inputs& inputs);
/// Makes a form compute a mask, which is set in the active lanes for which the comparison holds.
void compute_comparison(Form& form, Comparison comparison, const Inputs& inputs);

constexpr bool is_usual_float(DType dtype) {
  return dtype == DType::F32 || dtype == DType::F16 || dtype == DType::BF16;
}
/// Writes the scalar plus or minus the number of each lane. The first mode is the step.
void count_lanes(const Call& call);

/// The most lanes of a register that has floats.
inline constexpr int32_t kMaxFloatLanes = 128;

/// Writes `count` lanes of f32, f16 or bf16 as floats.
void widen_lanes(float* to, DType dtype, const std::byte* from, int64_t count);
/// Rounds `count` floats to lanes of f32, f16 or bf16.
void narrow_lanes(std::byte* to, DType dtype, const float* from, int64_t count,
                  Rounding rounding = Rounding::NearestEven, bool saturates = false);
/// Fills `bytes` bytes, a multiple of 8, with the low `size` bytes of `bits`.
void splat(std::byte* to, int64_t bytes, int64_t size, int64_t bits);

/// Calls `body` with a value of the C++ type for an integer type. The other types count as their unsigned bits.
template <typename Body>
decltype(auto) with_integer_type(DType dtype, Body body) {
  const bool is_signed = !is_float(dtype) && info_of(dtype).is_signed;
  switch (size_of(dtype)) {
    case 1: return is_signed ? body(int8_t{}) : body(uint8_t{});
    case 2: return is_signed ? body(int16_t{}) : body(uint16_t{});
    case 4: return is_signed ? body(int32_t{}) : body(uint32_t{});
    default: return is_signed ? body(int64_t{}) : body(uint64_t{});
  }
}

/// Calls `body` with a value of the unsigned type of this many bytes.
template <typename Body>
decltype(auto) with_bits_type(int64_t bytes, Body body) {
  switch (bytes) {
    case 1: return body(uint8_t{});
    case 2: return body(uint16_t{});
    case 4: return body(uint32_t{});
    default: return body(uint64_t{});
  }
}

}  // namespace ptosim::isa::scope

template <>
inline constexpr auto ptosim::isa::kNames<ptosim::isa::scope::Comparison> =
    std::array{"eq", "ne", "lt", "le", "gt", "ge"};
