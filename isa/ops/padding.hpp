// Padding, which tload and tfillpad share.
#pragma once

#include "isa/op.hpp"

namespace ptosim::isa {

/// The hidden operand in which a plan passes the value to pad with.
inline constexpr std::size_t kPadValue = kMaxOperands - 1;

inline Scalar pad_value(const Tile& tile) {
  if (tile.pad == Pad::Null || tile.pad == Pad::Zero) return {tile.dtype};
  if (tile.pad == Pad::Custom)
    return {tile.dtype, Scalar::from_integer(unsigned_of_size(size_of(tile.dtype)), tile.pad_bits).bits};
  Scalar value = tile.pad == Pad::Max ? Scalar::highest(tile.dtype) : Scalar::lowest(tile.dtype);
  if (is_packed(tile.dtype)) value.bits |= value.bits << 4;
  return value;
}

/// Whether a tfillpad in UB only pads, and leaves the valid region of dst as it is. ptoas picks that form if both tiles
/// are the same bytes.
inline bool pads_in_place(const Instruction& op) {
  const Tile& dst = op.tile(kDst);
  const Tile& src = op.tile(1);
  return op.in_library() ? is_library_only(*op.op)
                         : dst.address == src.address && dst.rows == src.rows && dst.cols == src.cols;
}

/// Whether both tiles have one pad. A3 then takes the last block of each row of src to be padded already.
inline bool has_the_same_pad(const Instruction& op) {
  return op.tile(kDst).pad == op.tile(1).pad && op.tile(kDst).pad_bits == op.tile(1).pad_bits;
}

/// Copies the source into the corner of a destination that may be larger, and pads the rest.
inline void copy_and_pad(const Call& call) {
  const View& dst = call.views[kDst];
  const View& src = call.views[1];
  if (dst.rows() == src.rows() && dst.cols() == src.cols()) return copy(dst, src);
  copy(dst.slice({src.rows(), src.cols()}), src);
  fill(dst.slice({src.rows(), dst.cols() - src.cols(), 0, src.cols()}), call.scalar(kPadValue));
  fill(dst.slice({dst.rows() - src.rows(), dst.cols(), src.rows(), 0}), call.scalar(kPadValue));
}

}  // namespace ptosim::isa
