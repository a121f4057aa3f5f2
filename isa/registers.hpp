// The special registers of an AI core: the state that one instruction sets and later ones read.
#pragma once

#include <array>
#include <bit>
#include <optional>

#include "isa/types/operand.hpp"

namespace ptosim::isa {

/// The bit of CTRL that makes A5's matmul take its 8-bit floats as hif8.
inline constexpr uint64_t kCtrlFactorsAreHiF8 = uint64_t{1} << 45;
/// The bit of CTRL that makes a matmul round its f32 factors to a shorter format.
inline constexpr uint64_t kCtrlShortensFactors = uint64_t{1} << 46;
/// The bit of CTRL that makes that rounding take ties away from zero.
inline constexpr uint64_t kCtrlTiesAway = uint64_t{1} << 47;
/// The bit of CTRL that lets A5's floats overflow to infinity. Without it they saturate, and a NaN becomes zero.
inline constexpr uint64_t kCtrlFloatsOverflow = uint64_t{1} << 48;
/// The bit of CTRL that lets a NaN through that saturation.
inline constexpr uint64_t kCtrlSaturationKeepsNan = uint64_t{1} << 50;
/// The bit of CTRL that chooses the order in which the cube unit walks its result. It changes no value.
inline constexpr uint64_t kCtrlWalksColumnsFirst = uint64_t{1} << 51;

/// The bit of CTRL that puts the vector mask in counter mode.
inline constexpr uint64_t kCtrlMaskCounts = uint64_t{1} << 56;
/// The bit of CTRL that makes a conversion to a narrower integer keep the low bits. Without it the result saturates.
inline constexpr uint64_t kCtrlConversionWraps = uint64_t{1} << 59;
/// The bit of CTRL that makes its other bits, and not each instruction, decide whether a conversion saturates.
inline constexpr uint64_t kCtrlSaturationIsGlobal = uint64_t{1} << 60;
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

/// The registers that configure A5's moves, each of which holds one word. Their names are those of their setters.
enum class MoveRegister : uint8_t {
  LoopSizeOutToUb,  // Each register of loop sizes is followed by those of the strides of its two loops.
  Loop1StrideOutToUb,
  Loop2StrideOutToUb,
  LoopSizeUbToOut,
  Loop1StrideUbToOut,
  Loop2StrideUbToOut,
  LoopSizeOutToL1,
  Loop1StrideOutToL1,
  Loop2StrideOutToL1,
  PadValOutToL1,
  Mte2NzPara,
  Loop3Para,
  ChannelPara,
  ReluAlpha,
  FixClipRelu,
};
template <>
inline constexpr auto kNames<MoveRegister> = std::array{
    "set_loop_size_outtoub",    "set_loop1_stride_outtoub", "set_loop2_stride_outtoub", "set_loop_size_ubtoout",
    "set_loop1_stride_ubtoout", "set_loop2_stride_ubtoout", "set_loop_size_outtol1",    "set_loop1_stride_outtol1",
    "set_loop2_stride_outtol1", "set_pad_val_outtol1",      "set_mte2_nz_para",         "set_loop3_para",
    "set_channel_para",         "set_relu_alpha",           "set_fix_clip_relu"};

/// The values of those registers.
class MoveRegisters {
 public:
  /// Returns a register's word, or nothing if the kernel has not set it.
  std::optional<uint64_t> operator[](MoveRegister which) const {
    return ((are_set_ >> index_of(which)) & 1) != 0 ? std::optional(words_[index_of(which)]) : std::nullopt;
  }
  void set(MoveRegister which, uint64_t word) {
    words_[index_of(which)] = word;
    are_set_ |= 1U << index_of(which);
  }
  bool operator==(const MoveRegisters& other) const {
    return are_set_ == other.are_set_ && (are_set_ == 0 || words_ == other.words_);
  }

 private:
  std::array<uint64_t, kNames<MoveRegister>.size()> words_{};
  uint32_t are_set_ = 0;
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
  std::optional<uint64_t> fixpipe_tables;   // FPC: where in FB it finds a scale or a slope for each column.
  std::optional<uint64_t> dequant_scale;    // DEQSCALE: the factor of a conversion from i32 to f16.
  std::optional<DType> scalar_atomic_type;  // From ST_ATOMIC_CFG.
  /// VA0 to VA7, with eight addresses in UB each, in blocks. A bit of `set_address_lists` says that one has been set.
  std::array<std::array<uint16_t, 8>, 8> address_lists{};
  uint8_t set_address_lists = 0;
  MoveRegisters moves;
};

/// All the registers of one core, except those in Space::Spr. Each block starts with these defaults.
struct Registers : Configuration {
  uint64_t system_counter = 0;           // It counts its own reads, and not cycles.
  std::optional<uint64_t> ffts_address;  // Where the unit for cross-core flags takes its messages.
  QuantRegisters quant;
};

}  // namespace ptosim::isa
