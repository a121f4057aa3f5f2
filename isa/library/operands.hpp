// Turns tiles and tensors, as a kernel declares them to pto-isa, into the operands of an instruction.
#pragma once

#include <functional>

#include "isa/library/format.hpp"
#include "isa/types/operand.hpp"

namespace ptosim::isa::library {

/// A tile in the numbers of its C++ type, which count 4-bit elements where an operand's count bytes.
struct DeclaredTile {
  Tile tile;
  int64_t static_valid_rows = kDynamic;  // kDynamic unless the type itself gives the number.
  int64_t static_valid_cols = kDynamic;
};

/// Returns the declaration of an instruction's operand, by its position. Throws a Fault if that operand is no tile.
using DeclaredTiles = std::function<DeclaredTile(std::size_t operand)>;

/// Returns the operand that a declared tile stands for. Two 4-bit elements become one byte.
Tile tile_operand(const Tile& declared);
/// Returns the operand for those paths of the library that take each 4-bit element for a whole byte.
Tile bytewise_operand(Tile declared);
/// Makes a tile in L0A or L0B compact if its type is larger than that memory. The library allows such a type, since a
/// matmul reads only the valid fractals.
void compact_if_oversized(Tile& tile, const Capacities& capacities);

/// Turns the declared shape and strides of a GlobalTensor in this format into those of an operand.
void apply_format(Window& window, Format format);

}  // namespace ptosim::isa::library
