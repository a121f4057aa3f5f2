// The check that the user's library stays inside the tiles that an op was given.
#pragma once

#include <span>

#include "isa/operation.hpp"
#include "sim/api/finding.hpp"

namespace ptosim::sim {

/// A tile op of the user's own pto-isa, while it issues its instructions.
struct LibraryOp {
  /// The bytes of a tile among its arguments.
  struct Tile {
    isa::Space space;
    isa::ByteRange bytes;
    std::string_view name;
  };

  /// Returns the tile that holds an address, or null.
  const Tile* tile_at(isa::Space space, int64_t address) const;
  /// Returns whether an address is in the last 8 KiB of UB, which the library uses as scratch, and in none of the tiles.
  bool is_scratch(isa::Space space, int64_t address, const isa::Capacities& capacities) const;

  int64_t number = 0;  // It rises with each tile op of a core, from 1.
  std::span<const Tile> tiles;
};

/// Returns a finding if a write leaves the op's tiles. A write into a memory in which the op has no tile is not judged.
std::optional<Finding> find_overrun(const LibraryOp& op, isa::Space space, std::span<const isa::StridedRange> written,
                                    const OpInstance& origin);

}  // namespace ptosim::sim
