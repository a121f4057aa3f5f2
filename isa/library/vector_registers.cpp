#include "isa/library/vector_registers.hpp"

#include "isa/support/fault.hpp"

namespace ptosim::isa::library {

Instruction store_uniform_register(const CoreState& core, const Pointer& dst, const Scalar& value, int64_t bytes) {
  if (dst.space != Space::Vec) throw invalid("operand 1 must point into UB");
  const int64_t size = size_of(value.dtype);
  return make_instruction(core, "texpands",
                          {Tile{.address = dst.offset_bytes}.recast(unsigned_of_size(size), 1, bytes / size),
                           Scalar{DType::U64, value.bits}});
}

Instruction copy_through_register(const CoreState& core, const Pointer& dst, const Pointer& src, int64_t bytes) {
  if (dst.space != Space::Vec || src.space != Space::Vec)
    throw invalid("a register is loaded from UB and stored there");
  // The source tile starts at the block that holds the first byte.
  const int64_t lead = src.offset_bytes % kBlockBytes;
  return make_instruction(core, "copy_lanes",
                          {Tile{.address = dst.offset_bytes}.recast(DType::U8, 1, bytes),
                           Tile{.address = src.offset_bytes - lead}.recast(DType::U8, 1, lead + bytes)});
}

}  // namespace ptosim::isa::library
