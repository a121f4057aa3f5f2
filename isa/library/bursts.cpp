#include "isa/library/bursts.hpp"

#include <algorithm>

#include "isa/support/fault.hpp"

namespace ptosim::isa::library {

Operand bursts_at(const Pointer& start, std::size_t position, Space space, const StridedRange& bursts, DType dtype) {
  constexpr int64_t kMaxBytes = 1 << 24;
  if (start.space != space) throw invalid("operand {} must point into {}", position + 1, memory_name(space));
  if (std::min({bursts.run, bursts.count, bursts.stride}) < 0 ||
      std::max({bursts.run, bursts.count, space == Space::Gm ? 0 : bursts.stride}) > kMaxBytes)
    throw out_of_bounds("{} bursts of {} bytes, {} apart, fit no memory", bursts.count, bursts.run, bursts.stride);
  const int64_t size = size_of(dtype);
  if (space == Space::Gm) return Window::matrix(dtype, start, bursts.count, bursts.run / size, bursts.stride / size);
  Tile tile = Tile{.space = space, .address = start.offset_bytes}.recast(dtype, bursts.count, bursts.run / size);
  // The tile is a subview, so that it has a stride of its own and ends with its last burst.
  tile.parent_rows = static_cast<int32_t>(std::max<int64_t>(bursts.count, 1));
  tile.parent_cols =
      static_cast<int32_t>(std::max<int64_t>(bursts.count > 1 ? bursts.stride : bursts.run, size) / size);
  return tile;
}

Instruction copy_bursts(const CoreState& core, const Operand& dst, const Operand& src) {
  Instruction copy = make_instruction(core, "copy_bursts", {dst, src});
  if (copy.space(1) == Space::Vec && copy.space(kDst) == Space::Mat)
    std::get<Tile>(copy.operands[kDst]).holder = Holder::Cube;
  return copy;
}

void direct_to_vector_core(Instruction& copy, int64_t id) {
  std::get<Tile>(copy.operands[kDst]).holder = id == 0 ? Holder::Vector0 : Holder::Vector1;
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
