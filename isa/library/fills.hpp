// The operands of the texpands that each of the device compiler's raw fills stands for.
#pragma once

#include "isa/library/bursts.hpp"

namespace ptosim::isa::library {

/// Returns the bytes that create_cbuf_matrix fills. Its configuration has three fields of 15 bits, which start 16 bits
/// apart: the number of bursts, the blocks in each, and the blocks between two.
inline Operand l1_fill_target(const Pointer& dst, DType dtype, int64_t configuration) {
  const auto field = [&](int i) { return configuration >> 16 * i & 0x7FFF; };
  return bursts_at(dst, 0, Space::Mat, block_bursts(field(1), field(0), field(2)), unsigned_of_size(size_of(dtype)));
}

/// Returns the bits that create_cbuf_matrix writes: the low 32 of its value, with no conversion.
inline Scalar l1_fill_value(const Scalar& value) { return {DType::U32, value.bits & UINT32_MAX}; }

/// Returns the fill that A5 makes when it stores `bytes` bytes of a vector register with `value` in every lane.
inline Instruction store_uniform_register(const CoreState& core, const Pointer& dst, const Scalar& value,
                                          int64_t bytes) {
  return make_instruction(core, "texpands",
                          {bursts_at(dst, 0, Space::Vec, {.run = bytes}, unsigned_of_size(size_of(value.dtype))),
                           Scalar{DType::U64, value.bits}});
}

}  // namespace ptosim::isa::library
