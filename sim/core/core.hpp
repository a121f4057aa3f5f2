// The core that a front end drives while it runs the scalar code of a kernel.
#pragma once

#include <deque>

#include "isa/registers.hpp"
#include "sim/core/comm.hpp"
#include "sim/core/fifo.hpp"
#include "sim/core/machine_issuer.hpp"
#include "sim/core/op_issuer.hpp"
#include "sim/core/simt_launcher.hpp"
#include "sim/core/vector_scopes.hpp"
#include "sim/engine/core_context.hpp"
#include "sim/sync/cross_core.hpp"
#include "sim/sync/gm_signals.hpp"

namespace ptosim::sim {

/// The channels that the cores of one block share.
struct BlockChannels {
  FifoChannels fifos;
  IntraBlockChannels intra_block;
};

/// One core during one block, with a unit for each kind of instruction.
///
/// A call on a unit may block the calling fiber. A fault that the run can survive becomes a finding. Any other is
/// thrown, as an isa::Fault for the caller to locate or as an Error.
class Core final : public CoreContext {
 public:
  Core(LaunchState& state, LaunchSync& shared, const Block& block, BlockChannels& channels, std::size_t position);

  OpIssuer& ops() { return ops_; }
  MachineIssuer& machine() { return machine_; }
  VectorScopes& scopes() { return scopes_; }
  SimtLauncher& simt() { return simt_; }
  TileOverruns& overruns() { return overruns_; }
  PipeSync& pipes() { return pipes_; }
  Fences& fences() { return fences_; }
  CrossCore& cross_core() { return cross_core_; }
  GmSignals& signals() { return signals_; }
  Comm& comm() { return comm_; }
  isa::Registers& registers() { return registers_; }

  /// Opens this core's end of a FIFO, which lives until the block ends.
  Fifo& open_fifo(const FifoSpec& spec, const OpInstance& origin);

  /// Ends the block. The work that is still queued runs on after the program has returned.
  void finish(const Program& program);

 private:
  FifoChannels& fifo_channels_;
  PipeSync pipes_;
  Polling polling_;
  Fences fences_;
  GmSignals signals_;
  CrossCore cross_core_;
  isa::Registers registers_;
  Modes modes_;
  TileOverruns overruns_{*this};
  LibraryChecks library_;
  OpIssuer ops_;
  MachineIssuer machine_;
  VectorScopes scopes_{*this, ops_, registers_};
  SimtLauncher simt_{*this, ops_};
  Comm comm_;
  std::deque<Fifo> fifos_;
};

}  // namespace ptosim::sim
