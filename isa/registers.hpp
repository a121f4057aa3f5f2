// The special registers of an AI core: the state that one instruction sets and later ones read.
#pragma once

#include <array>
#include <optional>

#include "isa/types/operand.hpp"

namespace ptosim::isa {

/// The bit of CTRL that makes a matmul round its f32 factors to a shorter format.
inline constexpr uint64_t kCtrlShortensFactors = uint64_t{1} << 46;
/// The bit of CTRL that makes that rounding take ties away from zero.
inline constexpr uint64_t kCtrlTiesAway = uint64_t{1} << 47;

/// The lanes that a vector instruction works on.
struct VectorMask {
  uint64_t low = ~uint64_t{0};
  uint64_t high = ~uint64_t{0};
  bool is_count = false;  // In count mode `low` holds the number of elements. Otherwise each lane has a bit.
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
};

/// How often img2col repeats, and where in L0 it puts its result.
struct Img2colRepeats {
  uint16_t count = 1;
  uint16_t dst_stride = 0;  // In fractals.
  uint16_t dst_row = 0;
};

/// One set of the registers that img2col reads.
struct Img2colRegisters {
  FeatureMap map;
  Img2colRepeats repeats;
  uint64_t pad_bits = 0;  // The value of a pixel outside the map.
};

/// All the registers of one core. Each block starts with these defaults.
struct Registers {
  uint64_t control = 0;         // CTRL.
  uint64_t system_counter = 0;  // It counts its own reads, and not cycles.
  VectorMask vector_mask;
  std::optional<uint64_t> ffts_address;  // Where the unit for cross-core flags takes its messages.
  QuantRegisters quant;
  std::array<Img2colRegisters, 2> img2col;  // The sets A and B.
};

}  // namespace ptosim::isa
