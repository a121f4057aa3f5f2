// A5's vector registers and vector scopes, as the device compiler has them. A register variable holds only the number
// of a value, which ptosim keeps. ptosim declares the builtins from their rows.
#pragma once
// NOLINTBEGIN(bugprone-reserved-identifier)

#include "ptosim/arguments.hpp"
#include "ptosim/register_options.hpp"

#define CCE_VL 256
#define ELE_CNT_B8 CCE_VL
#define ELE_CNT_B16 (CCE_VL / 2)
#define ELE_CNT_B32 (CCE_VL / 4)
#define __VEC_SCOPE__ if (const ::ptosim::abi::VectorScope ptosim_scope; true)

// A register lies on the kernel's own stack, so ptosim need not see the accesses to it.
#define PTOSIM_UNSEEN PTOSIM_UNCOUNTED __attribute__((no_sanitize("thread")))

namespace ptosim::abi {

template <RegisterArgument::Kind OwnKind, size_t Bytes, Element Type = Element::Other>
struct Register;

/// Describes an argument of a register builtin by its type.
template <typename T, typename = void>
inline constexpr RegisterArgument kRegisterArgument{RegisterArgument::Kind::Number, kElementOf<T>};
template <typename T>
inline constexpr RegisterArgument kRegisterArgument<T*>{RegisterArgument::Kind::Pointer, kElementOf<T>};
template <RegisterArgument::Kind OwnKind, size_t Bytes, Element Type>
inline constexpr RegisterArgument kRegisterArgument<Register<OwnKind, Bytes, Type>>{OwnKind, Type};
// A library's RegTensor starts with its register.
template <typename T>
inline constexpr RegisterArgument kRegisterArgument<T, std::void_t<typename T::RegType>> =
    kRegisterArgument<typename T::RegType>;
template <typename Enum, Enum Value>
inline constexpr RegisterArgument
    kRegisterArgument<std::integral_constant<Enum, Value>, std::void_t<decltype(ptosim_words_of(Value))>>{
        RegisterArgument::Kind::Option, Element::Other, ptosim_position_of(Value), ptosim_words_of(Value)};

template <typename... Types>
inline constexpr RegisterArgument kRegisterArguments[] = {kRegisterArgument<std::remove_cv_t<Types>>..., {}};

/// A register, with the size that it has on a core, from which kernels work out the number of lanes.
template <RegisterArgument::Kind OwnKind, size_t Bytes, Element Type>
struct Register {
  PTOSIM_UNSEEN Register() : handle(0) {}
  /// A cast between two vectors keeps their bits.
  template <typename Other, typename = std::enable_if_t<kRegisterArgument<Other>.kind == OwnKind>>
  PTOSIM_UNSEEN Register(const Other& other) : handle(reinterpret_cast<const Register&>(other).handle) {}

  int64_t handle;  // Zero until something sets the register. For an address register, its offset in bytes.
  char unused[Bytes - sizeof(int64_t)];
};

template <Element Type>
using VectorRegister = Register<RegisterArgument::Kind::Vector, CCE_VL, Type>;

}  // namespace ptosim::abi

#undef PTOSIM_UNSEEN

using vector_bool = ptosim::abi::Register<ptosim::abi::RegisterArgument::Kind::Mask, 32>;
using vector_align = ptosim::abi::Register<ptosim::abi::RegisterArgument::Kind::Align, 32>;
using vector_address = ptosim::abi::Register<ptosim::abi::RegisterArgument::Kind::Address, 16>;

#define PTOSIM_VECTOR(name, element) using vector_##name = ptosim::abi::VectorRegister<ptosim::abi::Element::element>;
PTOSIM_VECTOR(s8, I8)
PTOSIM_VECTOR(u8, U8)
PTOSIM_VECTOR(s16, I16)
PTOSIM_VECTOR(u16, U16)
PTOSIM_VECTOR(s32, I32)
PTOSIM_VECTOR(u32, U32)
PTOSIM_VECTOR(s64, I64)
PTOSIM_VECTOR(u64, U64)
PTOSIM_VECTOR(f16, F16)
PTOSIM_VECTOR(bf16, BF16)
PTOSIM_VECTOR(f32, F32)
PTOSIM_VECTOR(f8e4m3, F8E4M3)
PTOSIM_VECTOR(f8e5m2, F8E5M2)
PTOSIM_VECTOR(f8e8m0, F8E8M0)
PTOSIM_VECTOR(hif8, HiF8)
PTOSIM_VECTOR(f4e2m1x2, F4E2M1x2)
PTOSIM_VECTOR(f4e1m2x2, F4E1M2x2)
PTOSIM_VECTOR(s4x2, I4x2)
#undef PTOSIM_VECTOR

// These make an address register from a stride, in elements, for each loop around the call.
#define PTOSIM_ADDRESS(name, bytes)                                                      \
  template <typename... Strides>                                                         \
  PTOSIM_UNCOUNTED vector_address name(Strides... strides) {                             \
    const uint32_t list[] = {static_cast<uint32_t>(strides)...};                         \
    vector_address address;                                                              \
    address.handle = (bytes) * ::ptosim::abi::offset_in_loops(list, sizeof...(strides)); \
    return address;                                                                      \
  }
PTOSIM_ADDRESS(vag_b8, 1)
PTOSIM_ADDRESS(vag_b16, 2)
PTOSIM_ADDRESS(vag_b32, 4)
#undef PTOSIM_ADDRESS

/// Runs a function that is marked __simd_vf__. A call with one more argument, for its threads, is SIMT's instead.
template <auto Function, typename... Arguments>
auto asc_vf_call(Arguments&&... arguments) -> decltype(void(Function(static_cast<Arguments&&>(arguments)...))) {
  Function(static_cast<Arguments&&>(arguments)...);
}
// NOLINTEND(bugprone-reserved-identifier)
