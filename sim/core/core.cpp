#include "sim/core/core.hpp"

#include <algorithm>

#include "sim/engine/launch_state.hpp"
#include "sim/engine/scalar_unit.hpp"
#include "sim/sync/launch_sync.hpp"

namespace ptosim::sim {

Core::Core(LaunchState& state, LaunchSync& shared, const Block& block, BlockChannels& channels, std::size_t position)
    : CoreContext(state, block, position),
      fifo_channels_(channels.fifos),
      pipes_(*this),
      polling_(*this, shared.polled_writes),
      fences_(*this, pipes_, polling_),
      signals_(*this, shared, polling_),
      cross_core_(*this, shared.credits[rank()], channels.intra_block, signals_),
      modes_(*this, registers_),
      library_(*this, modes_, overruns_),
      ops_(*this, pipes_, fences_, polling_, library_),
      machine_(*this, ops_, modes_, overruns_, registers_),
      comm_(*this, ops_, pipes_) {
  // The runtime starts a kernel in its INF/NAN mode.
  if (arch() == isa::Arch::A5) registers_.control = isa::kCtrlFloatsOverflow;
}

Fifo& Core::open_fifo(const FifoSpec& spec, const OpInstance& origin) {
  if (block().scalar_units.size() == 1) {
    throw isa::invalid(
        "a FIFO joins a cube core and its vector cores, but this launch has only {} cores; give both "
        "entries of the mixed kernel",
        name_of(kind()));
  }
  if (spec.slot_bytes > 0 && spec.slots > Buffer::kMaxBytes / spec.slot_bytes)
    throw isa::invalid("the FIFO's slots take more than {}", size_text(Buffer::kMaxBytes));
  const int rings = spec.cube_to_vector && spec.vector_to_cube ? 2 : 1;
  cross_core_.reserve_for_fifo(spec.first_flag_id, rings);
  if (spec.gm && spec.gm->offset_bytes >= -Buffer::kMaxBytes && spec.gm->offset_bytes <= Buffer::kMaxBytes) {
    int64_t& end = state().fifo_rings[{spec.gm->buffer, spec.gm->offset_bytes}];
    end = std::max(end, spec.gm->offset_bytes + rings * spec.slots * spec.slot_bytes);
  }
  return fifos_.emplace_back(*this, ops_, spec, fifo_channels_, origin);
}

void Core::finish(const Program& program) {
  const OpInstance origin{program.site};
  for (Fifo& fifo : fifos_) fifo.close();
  SignalPtr at_return;
  if (program.is_called_by_runtime)
    at_return = isa::make_counted<Signal>(Signal{.fired = true, .clock = scalar_unit().known()});
  scalar_unit().drain(origin, true);
  simt_.finish_launches(origin);
  finish_progress();
  announce({.kind = SyncEvent::Kind::Exit, .site = origin.site, .signal = at_return});
  if (state().launch.sync == SyncMode::DryRun) return;
  pipes_.report_leaks();
  modes_.check_exit();
}

}  // namespace ptosim::sim
