// The bytes that the device compiler's raw copies move. A raw builtin takes pointers, and describes its bytes as
// bursts: runs of one length at one stride.
#pragma once

#include "isa/library/instruction.hpp"
#include "isa/types/footprint.hpp"

namespace ptosim::isa::library {

/// Returns `count` bursts whose length and gap are given in 32-byte blocks.
constexpr StridedRange block_bursts(int64_t blocks, int64_t count, int64_t gap_blocks) {
  return {.run = blocks * kBlockBytes, .count = count, .stride = (blocks + gap_blocks) * kBlockBytes};
}

/// Whether a copy into L1 pads each burst of this length, which it does up to a whole block.
constexpr bool is_padded_in_l1(int64_t burst_bytes) { return burst_bytes % kBlockBytes != 0; }

/// Returns the bursts from `start` on as a window or a tile, with one row for each. Throws a Fault if `start` is not in
/// `space`, or if they fit no memory. `position` is that of the pointer in the builtin's call, for the message.
Operand bursts_at(const Pointer& start, std::size_t position, Space space, const StridedRange& bursts,
                  DType dtype = DType::U8);

/// Returns the copy between two results of bursts_at. From UB to L1, it writes the cube core's memory.
Instruction copy_bursts(const CoreState& core, const Operand& dst, const Operand& src);
/// Makes a copy from L1 to UB write the memory of the vector core with this id.
void direct_to_vector_core(Instruction& copy, int64_t id);

/// Returns the copy that A5 makes when it loads a vector register from any address in UB and stores it unchanged.
Instruction copy_through_register(const CoreState& core, const Pointer& dst, const Pointer& src, int64_t bytes);

}  // namespace ptosim::isa::library
