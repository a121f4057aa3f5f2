// pto-isa's TIMG2COL, which unfolds a feature map into the left factor of a matmul, and the registers that it reads.
#pragma once

#include "isa/library/conv_tile.hpp"
#include "isa/library/instruction.hpp"

namespace ptosim::isa::library {

/// The values of pto::SetFmatrixMode, with the same numbers. A mode names the register set A or B, and says whether
/// TIMG2COL fills that set itself or the kernel does.
enum class FmatrixMode { AutoA, AutoB, ManualA, ManualB };

/// The settings for img2col that a ConvTile carries.
struct Img2colSettings {
  /// The filter along one side of the map.
  struct Side {
    uint16_t size = 1;
    uint16_t stride = 1;
    uint16_t dilation = 1;
  };

  Img2colRegisters registers;  // These take effect only once they are copied to the core.
  Side width;
  Side height;
  uint16_t channels = 0;
  bool transposes = false;
};

/// The parts of a register set, which SETFMATRIX, SET_IMG2COL_RPT and SET_IMG2COL_PADDING write.
enum class Img2colPart : uint8_t { Map, Repeats, Padding };

/// Copies one part of `values` to the core. In an automatic mode it does nothing, as TIMG2COL then sets every part.
void set_img2col_register(const CoreState& core, FmatrixMode mode, Img2colPart part, const Img2colRegisters& values);

/// Returns a TIMG2COL that still needs its position. In an automatic mode it first sets the core's registers.
Instruction img2col(const CoreState& core, FmatrixMode mode, const Tile& dst, const ConvTile& src,
                    const Img2colSettings& settings);
/// Sets the row and the column of the unfolded map at which a TIMG2COL starts.
void set_img2col_position(Instruction& instruction, int64_t row, int64_t col);

}  // namespace ptosim::isa::library
