#include "sim/check/tile_overrun.hpp"

#include <algorithm>
#include <fmt/format.h>

namespace ptosim::sim {
namespace {

const LibraryOp::Tile* last_tile_before(const LibraryOp& op, isa::Space space, int64_t address) {
  const LibraryOp::Tile* last = nullptr;
  for (const LibraryOp::Tile& tile : op.tiles) {
    if (tile.space == space && tile.bytes.end <= address && (last == nullptr || tile.bytes.end > last->bytes.end))
      last = &tile;
  }
  return last;
}

}  // namespace

const LibraryOp::Tile* LibraryOp::tile_at(isa::Space space, int64_t address) const {
  const Tile* longest = nullptr;
  for (const Tile& tile : tiles) {
    if (tile.space != space || address < tile.bytes.begin || address >= tile.bytes.end) continue;
    if (longest == nullptr || tile.bytes.end > longest->bytes.end) longest = &tile;
  }
  return longest;
}

bool LibraryOp::is_scratch(isa::Space space, int64_t address, const isa::Capacities& capacities) const {
  constexpr int64_t kScratchBytes = 8 << 10;
  return space == isa::Space::Vec && address >= capacities[index_of(space)] - kScratchBytes &&
         tile_at(space, address) == nullptr;
}

std::optional<Finding> find_overrun(const LibraryOp& op, isa::Space space, std::span<const isa::StridedRange> written,
                                    const OpInstance& origin) {
  if (written.empty() || std::ranges::count(op.tiles, space, &LibraryOp::Tile::space) == 0) return std::nullopt;
  // The first byte tells which tile the write is meant for, so one that runs on into a second tile is an overrun too.
  const int64_t start = std::ranges::min(written, {}, &isa::StridedRange::begin).begin;
  const int64_t end = std::ranges::max(written, {}, &isa::StridedRange::end).end();
  const LibraryOp::Tile* target = op.tile_at(space, start);
  if (target != nullptr && end <= target->bytes.end) return std::nullopt;
  if (target == nullptr) target = last_tile_before(op, space, start);
  const std::string bytes = fmt::format("{} writes the bytes {} of {}", origin.site->op, hex_range(start, end), memory_name(space));
  return Finding::at(*origin.site, FindingKind::TileOverrun,
                     target == nullptr ? fmt::format("{}, which lie in none of its tiles{}", bytes, origin.in_iteration())
                                       : fmt::format("{}, up to {} bytes past the end of {} at {}{}", bytes,
                                                     end - target->bytes.end, target->name,
                                                     hex_range(target->bytes.begin, target->bytes.end), origin.in_iteration()));
}

}  // namespace ptosim::sim
