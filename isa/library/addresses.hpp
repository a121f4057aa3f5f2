// The addresses that pto-isa derives for one tile from another.
#pragma once

#include "isa/types/operand.hpp"

namespace ptosim::isa::library {

/// Returns how many bytes after the start of `parent` a TSUBVIEW at this row and column starts.
inline int64_t subview_offset_bytes(const Tile& parent, int64_t row, int64_t col) {
  return (parent.order == Order::RowMajor ? row * parent.cols + col : col * parent.rows + row) * size_of(parent.dtype);
}

/// Returns the address of the MX scales that belong to the factor at this address in L0A or L0B.
constexpr uint32_t mx_scales_address(uint32_t factor_address) { return factor_address >> 4; }

}  // namespace ptosim::isa::library
