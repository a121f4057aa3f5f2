#include "isa/library/merge_counts.hpp"

namespace ptosim::isa::library {

std::optional<Instruction> write_merge_counts(const CoreState& core, Instruction& merge) {
  const Tile* tmp = tile_named(merge, "tmp");
  if (tmp == nullptr || merge.attributes[0] == 0) return std::nullopt;
  const Tile counts = tmp->recast(DType::U16, 1, kBlockBytes / 2);
  const auto& lists = merge.operands;
  return make_instruction(core, "tmrgsort.count", {counts, {}, lists[2], lists[3], lists[4], lists[5]});
}

Instruction read_merge_count(const CoreState& core, const Instruction& writer, std::size_t list) {
  return make_instruction(core, "tgetval", {writer.tile(kDst), Scalar{DType::U32, list}});
}

}  // namespace ptosim::isa::library
