#include "sim/sync/fences.hpp"

#include "sim/engine/core_context.hpp"
#include "sim/engine/launch_state.hpp"
#include "sim/engine/scalar_unit.hpp"

namespace ptosim::sim {

using isa::Pipe;

void Fences::fence(bool covers_gm, const OpInstance& origin) {
  core_.count_instruction(origin);
  if (core_.kind() == isa::CoreKind::Cube) {
    pipes_.order({{Pipe::MTE2, Pipe::S}, {Pipe::MTE3, Pipe::S}, {Pipe::FIX, Pipe::S}}, origin, std::nullopt);
  } else {
    core_.scalar_unit().drain(origin);
  }
  if (!covers_gm) return;
  core_.scalar_unit().await(track_of(Pipe::S), latest_scalar_access_[index_of(isa::Space::Gm)]);
  core_.announce_fence(origin);
}

void Fences::dsb(isa::EnumSet<isa::Space> memories, const OpInstance& origin) {
  core_.count_instruction(origin);
  for (const isa::Space memory : {isa::Space::Gm, isa::Space::Vec}) {
    if (memories.contains(memory))
      core_.scalar_unit().await(track_of(Pipe::S), latest_scalar_access_[index_of(memory)]);
  }
  for (const Pipe pipe : {Pipe::MTE2, Pipe::MTE3, Pipe::FIX}) {
    if (pipes_.take_closing_barrier(pipe) && pipes_of(core_.kind()).contains(pipe))
      pipes_.order({{pipe, Pipe::S}}, origin, std::nullopt);
  }
  if (memories.contains(isa::Space::Gm)) core_.announce_fence(origin);
}

void Fences::flush_cache(std::optional<isa::Pointer> address, const OpInstance& origin) {
  core_.count_instruction(origin);
  SyncEvent flush{.kind = SyncEvent::Kind::Flush, .site = origin.site};
  if (address) {
    const isa::Pointer place = core_.state().memories.rebase_to_rank(*address);
    flush.line = {{isa::Space::Gm, place.buffer}, {place.offset_bytes, 1}};
  }
  core_.announce(flush);
  polling_.after_flush();
}

}  // namespace ptosim::sim
