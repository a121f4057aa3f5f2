// The instructions that make the accesses of a core visible to others: fences, dsb and flushes of the data cache.
#pragma once

#include <array>
#include <optional>

#include "sim/sync/pipe_sync.hpp"
#include "sim/sync/polling.hpp"

namespace ptosim::sim {

/// Issues one core's fences and cache flushes during one block.
class Fences {
 public:
  Fences(CoreContext& core, PipeSync& pipes, Polling& polling) : core_(core), pipes_(pipes), polling_(polling) {}

  /// Finishes the pipes that move data, and with `covers_gm` lets other devices see what they wrote.
  void fence(bool covers_gm, const OpInstance& origin);
  /// Finishes the scalar unit's accesses to these memories, and the pipes whose last step was a barrier.
  void dsb(isa::EnumSet<isa::Space> memories, const OpInstance& origin);
  /// Writes back and drops the data cache's line at an address, or else every line.
  void flush_cache(std::optional<isa::Pointer> address, const OpInstance& origin);

  /// Notes an operation of the scalar unit, which a later fence must finish.
  void note_scalar_access(const Event& event) {
    for (const ByteAccess& touch : event.touches)
      latest_scalar_access_[index_of(touch.memory.space)] = event.epoch.count;
  }

 private:
  CoreContext& core_;
  PipeSync& pipes_;
  Polling& polling_;
  std::array<uint32_t, isa::kSpaceCount> latest_scalar_access_{};  // By memory, as a count on pipe S.
};

}  // namespace ptosim::sim
