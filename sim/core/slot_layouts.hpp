// The check that a FIFO on the chip is popped in the layout that it was pushed in.
#pragma once

#include <map>
#include <tuple>

#include "sim/engine/core_context.hpp"

namespace ptosim::sim {

/// Compares the two ends of the transfers of a block's FIFOs. Such a FIFO hands the bytes over as they are.
class SlotLayouts {
 public:
  /// The id of a FIFO, its direction (true if towards the vector cores), and the number of a transfer.
  using Key = std::tuple<int64_t, bool, int64_t>;

  /// Takes the tile as which one end sees a slot. Either end may come first.
  void note(CoreContext& core, const Key& key, bool is_push, const isa::Tile& tile, const OpInstance& origin);

 private:
  /// How one end sees a slot.
  struct End {
    const SourceOp* site = nullptr;
    isa::Tile tile;
  };

  std::map<Key, std::array<End, 2>> transfers_;  // The pop, and then the push.
};

}  // namespace ptosim::sim
