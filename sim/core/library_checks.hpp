// The checks of a tile op of the built-in model against what the vendor's library does with it.
#pragma once

#include "sim/core/modes.hpp"
#include "sim/core/pitches.hpp"
#include "sim/core/tile_overruns.hpp"

namespace ptosim::sim {

/// Reports what makes a board differ from the definition of one core's tile ops.
class LibraryChecks {
 public:
  LibraryChecks(CoreContext& core, Modes& modes, TileOverruns& overruns)
      : core_(core), modes_(modes), overruns_(overruns) {}

  /// Takes the core's next tile op.
  void check(const isa::Instruction& instruction, const isa::Operation& operation, const OpInstance& origin);

 private:
  CoreContext& core_;
  Modes& modes_;
  TileOverruns& overruns_;
  Pitches pitches_{core_};
};

}  // namespace ptosim::sim
