#include "isa/library/merge_counts.hpp"

namespace ptosim::isa::library {

std::optional<Instruction> write_merge_counts(const CoreState& core, Instruction& merge) {
  const Tile* tmp = tile_named(merge, "tmp");
  if (tmp == nullptr || merge.attributes[0] == 0) return std::nullopt;
  const auto& lists = merge.operands;
  // The counts stand for the merge in the order of the pipes, so they take the bytes that its first list needs.
  const Tile& first = merge.tile(2);
  const int64_t bytes = std::min(first.valid_cols * size_of(first.dtype), tmp->size_bytes());
  const Tile counts = tmp->recast(DType::U16, 1, std::max(bytes, kBlockBytes) / 2);
  return make_instruction(core, "tmrgsort.count", {counts, {}, lists[2], lists[3], lists[4], lists[5]});
}

Instruction read_merge_count(const CoreState& core, const Instruction& writer, std::size_t list) {
  return make_instruction(core, "tgetval", {writer.tile(kDst), Scalar{DType::U32, list}});
}

}  // namespace ptosim::isa::library
