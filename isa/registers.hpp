// The special registers of an AI core: the state that one instruction sets and later ones read.
#pragma once

#include <array>
#include <bit>
#include <optional>

#include "isa/types/operand.hpp"

namespace ptosim::isa {

/// The bit of CTRL that makes a matmul round its f32 factors to a shorter format.
inline constexpr uint64_t kCtrlShortensFactors = uint64_t{1} << 46;
/// The bit of CTRL that makes that rounding take ties away from zero.
inline constexpr uint64_t kCtrlTiesAway = uint64_t{1} << 47;

/// The bit of CTRL that puts the vector mask in counter mode.
inline constexpr uint64_t kCtrlMaskCounts = uint64_t{1} << 56;
/// The bit of CTRL that makes a conversion to a narrower integer keep the low bits. Without it the result saturates.
inline constexpr uint64_t kCtrlConversionWraps = uint64_t{1} << 59;
/// The bits of CTRL that hold the type and the operation of an AtomicMode.
inline constexpr int kCtrlAtomicTypeShift = 6;
inline constexpr int kCtrlAtomicOpShift = 9;
inline constexpr uint64_t kCtrlAtomicType = uint64_t{7} << kCtrlAtomicTypeShift;
inline constexpr uint64_t kCtrlAtomicOp = uint64_t{3} << kCtrlAtomicOpShift;

/// The types that an atomic store can combine, in the hardware's order. Their numbers start at 1, as 0 turns it off.
inline constexpr std::array kAtomicTypes{DType::F32, DType::F16, DType::I16, DType::I32, DType::I8, DType::BF16};

/// How a store combines its data with what GM holds.
struct AtomicMode {
  enum class Op : uint8_t { Add, Max, Min };

  DType dtype = DType::F32;
  Op op = Op::Add;
};
template <>
inline constexpr auto kNames<AtomicMode::Op> = std::array{"add", "max", "min"};

/// The MASK register, which picks the lanes that a vector instruction works on. In normal mode each lane has a bit. In
/// counter mode the low 32 bits hold the number of elements.
struct VectorMask {
  bool has(int64_t lane) const { return (((lane < 64 ? low : high) >> lane % 64) & 1) != 0; }
  /// Whether the first `lanes` lanes, of at most 128, are all on.
  bool is_full(int64_t lanes) const { return std::countr_one(low) + (~low == 0 ? std::countr_one(high) : 0) >= lanes; }
  int64_t count() const { return static_cast<uint32_t>(low); }
  bool operator==(const VectorMask&) const = default;

  uint64_t low = ~uint64_t{0};
  uint64_t high = ~uint64_t{0};
};

/// The scales with which the fixpipe quantises an accumulator. Each is empty until the kernel sets it.
struct QuantRegisters {
  Operand scalar;                  // One scale for all columns.
  Operand vector;                  // A tile in FB, with a scale for each column.
  DType scalar_dtype = DType::I8;  // The result type that `scalar` was set for.
};

/// The FMATRIX register: the size of the feature map that img2col reads, and the padding around it.
struct FeatureMap {
  uint16_t height = 0;
  uint16_t width = 0;
  std::array<uint8_t, 4> pads{};  // Left, right, top, bottom.

  bool operator==(const FeatureMap&) const = default;
};

/// How often img2col repeats, and where in L0 it puts its result.
struct Img2colRepeats {
  uint16_t count = 1;
  uint16_t dst_stride = 0;  // In fractals.
  uint16_t dst_row = 0;

  bool operator==(const Img2colRepeats&) const = default;
};

/// One set of the registers that img2col reads.
struct Img2colRegisters {
  FeatureMap map;
  Img2colRepeats repeats;
  uint64_t pad_bits = 0;  // The value of a pixel outside the map.

  bool operator==(const Img2colRegisters&) const = default;
};

/// The registers that configure machine instructions. The scalar unit writes them, and an instruction takes their
/// values as it is issued. An optional one is empty until the kernel sets it.
struct Configuration {
  bool counts_lanes() const { return (control & kCtrlMaskCounts) != 0; }
  /// Returns the mode of stores to GM, or nothing if they are plain.
  std::optional<AtomicMode> atomic_mode() const {
    const uint64_t type = (control & kCtrlAtomicType) >> kCtrlAtomicTypeShift;
    if (type == 0) return std::nullopt;
    return AtomicMode{kAtomicTypes[type - 1],
                      static_cast<AtomicMode::Op>((control & kCtrlAtomicOp) >> kCtrlAtomicOpShift)};
  }
  bool operator==(const Configuration&) const = default;

  uint64_t control = 0;  // CTRL.
  VectorMask vector_mask;
  std::array<Img2colRegisters, 2> img2col;  // The sets A and B.
  std::optional<uint64_t> copy_padding;     // MOV_PAD_VAL: the value with which a copy into UB pads each burst.
  std::optional<uint64_t> nd_matrices;      // ND_PARA: how many matrices the fixpipe stores as rows, and their strides.
  std::optional<uint64_t> quant_scale;      // QUANT_PRE: the fixpipe's scale for all columns.
  std::optional<uint64_t> quant_scales_at;  // From FPC: the address in FB of its scale for each column.
  std::optional<uint64_t> dequant_scale;    // DEQSCALE: the factor of a conversion from i32 to f16.
  std::optional<DType> scalar_atomic_type;  // From ST_ATOMIC_CFG.
  /// VA0 to VA7, with eight addresses in UB each, in blocks. A bit of `set_address_lists` says that one has been set.
  std::array<std::array<uint16_t, 8>, 8> address_lists{};
  uint8_t set_address_lists = 0;
};

/// All the registers of one core, except those in Space::Spr. Each block starts with these defaults.
struct Registers : Configuration {
  uint64_t system_counter = 0;           // It counts its own reads, and not cycles.
  std::optional<uint64_t> ffts_address;  // Where the unit for cross-core flags takes its messages.
  QuantRegisters quant;
};

}  // namespace ptosim::isa
