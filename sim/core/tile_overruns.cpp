#include "sim/core/tile_overruns.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <boost/range/adaptor/reversed.hpp>

namespace ptosim::sim {
namespace {

/// Each access looks at every stray, so only the latest are kept. An older one stays a warning.
constexpr std::size_t kMaxStrays = 256;

/// Returns the bytes of a range from `start` on. Of several runs, one that `start` cuts is left out.
isa::StridedRange part_after(isa::StridedRange range, int64_t start) {
  if (range.begin >= start) return range;
  if (range.count == 1 || range.stride == 0) return {start, range.end() - start};
  const int64_t skipped = isa::ceil_div(start - range.begin, range.stride);
  return {range.begin + skipped * range.stride, range.run, range.count - skipped, range.stride};
}

Finding overrun_of(const LibraryOp::Tile* target, isa::Space space, isa::ByteRange bytes, const OpInstance& origin) {
  const std::string place = target == nullptr
                                ? "which lie in none of its tiles"
                                : fmt::format("up to {} bytes past the end of {} at {}", bytes.end - target->bytes.end,
                                              target->name, hex_range(target->bytes.begin, target->bytes.end));
  Finding finding =
      Finding::at(*origin.site, FindingKind::TileOverrun,
                  fmt::format("{} writes the bytes {} of {}, {}{}", origin.site->op, hex_range(bytes.begin, bytes.end),
                              memory_name(space), place, origin.in_iteration()));
  finding.severity = Severity::Warning;
  return finding;
}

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

void TileOverruns::check(const isa::Operation& operation, const OpInstance& origin, const LibraryOp* within) {
  if (within == nullptr && strays_.empty()) return;
  for (const isa::Access& access : operation.accesses) {
    if (access.role != isa::Role::Write && !access.indexed) see_read(access.space, access.ranges, origin, within);
  }
  for (const isa::Access& access : operation.accesses) {
    if (writes(access.role) && !access.indexed)
      see_write(access.space, access.ranges, origin, access.is_hidden ? nullptr : within);
  }
}

void TileOverruns::check_tile_op(const isa::Instruction& instruction, const isa::Operation& operation,
                                 const OpInstance& origin) {
  for (const isa::Access& access : operation.accesses) {
    const bool reads =
        access.role == isa::Role::Read || access.role == isa::Role::Update || access.role == isa::Role::Clobber;
    if (reads && !access.indexed && !access.is_table && !access.ranges.empty())
      see_read(access.space, access.ranges, origin, nullptr);
  }
  // dst comes first among the accesses, and is written last.
  for (const isa::Access& access : boost::adaptors::reverse(operation.accesses)) {
    if (!writes(access.role) || access.indexed || access.ranges.empty()) continue;
    const std::span<const isa::Overrun> all =
        operation.library ? operation.library->overruns : std::span<const isa::Overrun>();
    const auto overrun = std::ranges::find(all, access.operand, &isa::Overrun::operand);
    if (overrun == all.end()) {
      see_write(access.space, access.ranges, origin, nullptr);
      continue;
    }
    const std::vector<SourceOp::Operand>& names = origin.site->operands;
    const bool is_named = access.operand < names.size() && !names[access.operand].name.empty();
    const std::array<LibraryOp::Tile, 1> tile{
        {{access.space, overrun->tile, is_named ? names[access.operand].name : instruction.name(access.operand)}}};
    const LibraryOp op{.tiles = tile};
    see_write(access.space, overrun->bytes, origin, &op);
  }
}

void TileOverruns::check_scalar(const isa::Pointer& pointer, int64_t bytes, bool stores, const OpInstance& origin,
                                const LibraryOp* within) {
  const std::array<isa::StridedRange, 1> ranges{{{pointer.offset_bytes, bytes}}};
  if (!stores) return see_read(pointer.space, ranges, origin, within);
  const bool is_hidden =
      within != nullptr && within->is_scratch(pointer.space, pointer.offset_bytes, core_.hardware().capacities);
  see_write(pointer.space, ranges, origin, is_hidden ? nullptr : within);
}

void TileOverruns::see_read(isa::Space space, std::span<const isa::StridedRange> ranges, const OpInstance& origin,
                            const LibraryOp* within) {
  if (strays_.empty()) return;
  // An op that overruns its scratch reads those bytes back through the same tile, which spoils nothing.
  const LibraryOp::Tile* tile = within != nullptr ? within->tile_at(space, hull_of(ranges).begin) : nullptr;
  if (within != nullptr && tile == nullptr) return;
  std::erase_if(strays_, [&](const Stray& stray) {
    const bool is_read = stray.space == space && std::ranges::any_of(ranges, [&](const isa::StridedRange& range) {
                           const std::optional<isa::ByteRange> common = first_overlap(stray.bytes, range);
                           return common && (tile == nullptr || common->begin < tile->bytes.end);
                         });
    if (!is_read) return false;
    Finding finding = *stray.finding;
    finding.severity = Severity::Error;
    finding.notes.push_back(
        {origin.location(), fmt::format("this {} reads those bytes{}{}", origin.site->op,
                                        tile != nullptr ? " as a part of " : "", tile != nullptr ? tile->name : "")});
    core_.report(std::move(finding));
    return true;
  });
}

void TileOverruns::see_write(isa::Space space, std::span<const isa::StridedRange> ranges, const OpInstance& origin,
                             const LibraryOp* within) {
  // A write of some of a stray's bytes is taken to replace them all, so that no error rests on a guess.
  std::erase_if(strays_, [&](const Stray& stray) {
    return stray.space == space && std::ranges::any_of(ranges, [&](const isa::StridedRange& range) {
             return first_overlap(stray.bytes, range).has_value();
           });
  });
  if (within == nullptr || std::ranges::count(within->tiles, space, &LibraryOp::Tile::space) == 0) return;
  // The first byte tells which tile the write is meant for, so one that runs on into a second tile is an overrun too.
  const isa::ByteRange hull = hull_of(ranges);
  const LibraryOp::Tile* target = within->tile_at(space, hull.begin);
  if (target != nullptr && hull.end <= target->bytes.end) return;
  if (target == nullptr) target = last_tile_before(*within, space, hull.begin);
  const auto finding = isa::make_counted<Finding>(overrun_of(target, space, hull, origin));
  core_.report(*finding);
  for (const isa::StridedRange& range : ranges) {
    const isa::StridedRange outside = part_after(range, target != nullptr ? target->bytes.end : 0);
    if (outside.count > 0 && outside.run > 0) strays_.push_back({space, outside, finding});
    if (strays_.size() > kMaxStrays) strays_.pop_front();
  }
}

}  // namespace ptosim::sim
