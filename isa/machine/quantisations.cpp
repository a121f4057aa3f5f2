#include "isa/machine/quantisations.hpp"

namespace ptosim::isa::machine {

std::span<const Quantisation> quantisations() {
  using enum DType;
  using enum Quantisation::Scale;
  constexpr EnumSet<Arch> kA3{Arch::A3};
  constexpr EnumSet<Arch> kA5{Arch::A5};
  constexpr DTypes kBytes{I8, U8};
  constexpr DTypes kE4M3{F8E4M3FN, F8E4M3};
  static constexpr auto kModes = std::to_array<Quantisation>({
      {0, "NoQuant", "no_convert", None, F32, {F32}, kEveryArch},
      {0, "NoQuant", "no_convert", None, I32, {I32}, kEveryArch},
      {1, "F322F16", "f32_f16", None, F32, {F16}, kEveryArch},
      {16, "F322BF16", "f32_bf16", None, F32, {BF16}, kEveryArch},
      {8, "VREQ8", "req8_vec", PerColumn, I32, kBytes, kEveryArch},
      {9, "REQ8", "req8_scalar", ForAll, I32, kBytes, kEveryArch},
      {10, "VDEQF16", "deqf16_vec", PerColumn, I32, {F16}, kEveryArch},
      {11, "DEQF16", "deqf16_scalar", ForAll, I32, {F16}, kEveryArch},
      {23, "VQF322B8_PRE", "qf322b8_pre_vec", PerColumn, F32, kBytes, kEveryArch},
      {24, "QF322B8_PRE", "qf322b8_pre_scalar", ForAll, F32, kBytes, kEveryArch},
      {12, "VSHIFTS322S16", "", PerColumn, I32, {I16}, kA3},
      {13, "SHIFTS322S16", "", ForAll, I32, {I16}, kA3},
      {2, "VQF322HIF8_PRE", "qf322hif8_pre_vec", PerColumn, F32, {HiF8}, kA5},
      {3, "QF322HIF8_PRE", "qf322hif8_pre_scalar", ForAll, F32, {HiF8}, kA5},
      {4, "VQF322HIF8_PRE_HYBRID", "qf322hif8_pre_hybrid_vec", PerColumn, F32, {HiF8}, kA5, true},
      {5, "QF322HIF8_PRE_HYBRID", "qf322hif8_pre_hybrid_scalar", ForAll, F32, {HiF8}, kA5, true},
      {12, "VQF322FP8_PRE", "qf322fp8_pre_vec", PerColumn, F32, kE4M3, kA5},
      {13, "QF322FP8_PRE", "qf322fp8_pre_scalar", ForAll, F32, kE4M3, kA5},
      {14, "VQF322F32_PRE", "qf322f32_pre_vec", PerColumn, F32, {F32}, kA5},
      {15, "QF322F32_PRE", "qf322f32_pre_scalar", ForAll, F32, {F32}, kA5},
      {31, "VQF322F16_PRE", "qf322f16_pre_vec", PerColumn, F32, {F16}, kA5},
      {32, "QF322F16_PRE", "qf322f16_pre_scalar", ForAll, F32, {F16}, kA5},
      {33, "VQF322BF16_PRE", "qf322bf16_pre_vec", PerColumn, F32, {BF16}, kA5},
      {34, "QF322BF16_PRE", "qf322bf16_pre_scalar", ForAll, F32, {BF16}, kA5},
      {35, "VQS322BF16_PRE", "qs322bf16_pre_vec", PerColumn, I32, {BF16}, kA5},
      {36, "QS322BF16_PRE", "qs322bf16_pre_scalar", ForAll, I32, {BF16}, kA5},
      // The IR names these too, but no manual gives their arithmetic.
      {6, "VDEQS32_INT", "deqs32_int_vec", PerColumn, I32, {I32, U32}, {}},
      {7, "DEQS32_INT", "deqs32_int_scalar", ForAll, I32, {I32, U32}, {}},
      {17, "VQF162B8_PRE", "qf162b8_pre_vec", PerColumn, F32, kBytes, {}},
      {18, "QF162B8_PRE", "qf162b8_pre_scalar", ForAll, F32, kBytes, {}},
      {19, "VQF162S4_PRE", "qf162s4_pre_vec", PerColumn, F32, {I4x2}, {}},
      {20, "QF162S4_PRE", "qf162s4_pre_scalar", ForAll, F32, {I4x2}, {}},
      {21, "VREQ4", "req4_vec", PerColumn, I32, {I4x2}, {}},
      {22, "REQ4", "req4_scalar", ForAll, I32, {I4x2}, {}},
      {25, "VQF322S4_PRE", "qf322s4_pre_vec", PerColumn, F32, {I4x2}, {}},
      {26, "QF322S4_PRE", "qf322s4_pre_scalar", ForAll, F32, {I4x2}, {}},
      {27, "VDEQS16", "deqs16_vec", PerColumn, I32, {I16}, {}},
      {28, "DEQS16", "deqs16_scalar", ForAll, I32, {I16}, {}},
      {29, "VQF162S16_PRE", "qf162s16_pre_vec", PerColumn, I32, {I16}, {}},
      {30, "QF162S16_PRE", "qf162s16_pre_scalar", ForAll, I32, {I16}, {}},
  });
  return kModes;
}

}  // namespace ptosim::isa::machine
