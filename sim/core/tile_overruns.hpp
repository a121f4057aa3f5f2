// The check that the library stays inside the tiles that an op was given.
#pragma once

#include <deque>
#include <span>

#include "isa/operation.hpp"
#include "sim/engine/core_context.hpp"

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
  /// Returns whether an address is in the last 8 KiB of UB, which the library uses as scratch, and in none of the
  /// tiles.
  bool is_scratch(isa::Space space, int64_t address, const isa::Capacities& capacities) const;

  int64_t number = 0;  // See LibraryStep::op_issued.
  std::span<const Tile> tiles;
};

/// Finds the writes of one core that leave the tiles of their op. Such a write is a warning, as the library's own tests
/// make some. It becomes an error once an op reads the overwritten bytes as a part of one of its own tiles.
class TileOverruns {
 public:
  explicit TileOverruns(CoreContext& core) : core_(core) {}

  /// Takes the core's next machine instruction. `within` is null for one that the kernel calls itself.
  void check(const isa::Operation& operation, const OpInstance& origin, const LibraryOp* within);
  /// Does the same for a tile op of the built-in model.
  void check_tile_op(const isa::Instruction& instruction, const isa::Operation& operation, const OpInstance& origin);
  bool has_strays() const { return !strays_.empty(); }
  /// Does the same for a load or a store through a pointer.
  void check_scalar(const isa::Pointer& pointer, int64_t bytes, bool stores, const OpInstance& origin,
                    const LibraryOp* within);

 private:
  /// Bytes that a write outside its tile was the last to change.
  struct Stray {
    isa::Space space;
    isa::StridedRange bytes;
    isa::SharedConst<Finding> finding;
  };

  void see_read(isa::Space space, std::span<const isa::StridedRange> ranges, const OpInstance& origin,
                const LibraryOp* within);
  void see_write(isa::Space space, std::span<const isa::StridedRange> ranges, const OpInstance& origin,
                 const LibraryOp* within);

  CoreContext& core_;
  std::deque<Stray> strays_;
};

}  // namespace ptosim::sim
