// The one entry to the executor: a launch in, its outcome out.
#pragma once

#include <functional>
#include <set>
#include <vector>

#include "sim/api/buffer.hpp"
#include "sim/api/difference.hpp"
#include "sim/api/finding.hpp"
#include "sim/api/path_tracer.hpp"
#include "sim/api/probe.hpp"
#include "sim/api/recording.hpp"
#include "sim/check/race_checker.hpp"
#include "sim/engine/reordering.hpp"
#include "sim/sync/flags.hpp"

namespace ptosim::sim {

class Core;

/// The scalar code of one kind of core. It runs on a fiber, so calls on the Core may block.
struct Program {
  isa::CoreKind kind = isa::CoreKind::Vector;
  const SourceOp* site = nullptr;
  std::function<void(Core&)> run;
  bool is_called_by_runtime = false;  // That takes its return for completion, and flushes no cache after it.
};

/// The facts of a chip that decide results and findings.
struct Hardware {
  isa::Capacities capacities{};
  int cube_cores = 1;
  int vector_cores = 2;
  int64_t reserved_ub_bytes = 0;  // At the end of UB. They exist, but the vendor's toolchain keeps them for itself.

  int cores_of(isa::CoreKind kind) const { return kind == isa::CoreKind::Vector ? vector_cores : cube_cores; }
};

enum class SyncMode : uint8_t {
  AsWritten,
  Auto,    // Data dependencies order each core's pipes as well.
  DryRun,  // Nothing waits and nothing races: a dry run of the control path and the addresses.
};

struct Launch {
  isa::Arch arch = isa::Arch::A3;
  Hardware hardware;
  /// One program, or for a mixed kernel the cube program and then the vector one.
  std::vector<Program> programs;
  int block_dim = 1;
  int ranks = 1;  // Devices, of which each runs every block, on its own share of the buffers.
  SyncMode sync = SyncMode::AsWritten;
  bool strict = false;  // Reports the hazards that are in doubt too.
  Schedule schedule = Schedule::Eager;
  uint64_t seed = 0;
  std::set<int> signal_buffers;   // Those with words that a core may poll or wait for.
  std::set<int> outside_signals;  // Those whose signals come from outside the launch, and are taken to arrive.
  bool computes = true;           // If not, it still does so once a computed value decides what the kernel does.
  bool records = true;
  int64_t max_instructions = Limits().instructions;
  std::vector<Observer*> observers;  // Beside the built-in checkers. A run that starts again shows them its ops again.
  std::vector<Probe*> probes;        // They see the data of the launch's own schedule.
  PathTracer* tracer = nullptr;
  /// A deadlock or a trap op at one of these places is reported, and the launch then goes on. The wait ends as if its
  /// signal had come, so the recording of such a launch cannot be timed.
  std::set<Location> passes_over;

  Strictness strictness() const { return strict ? Strictness::Strict : Strictness::Default; }
};

struct Outcome {
  std::vector<Finding> findings;
  bool completed = false;      // False after a deadlock or an error that stopped the launch.
  bool crosses_ranks = false;  // Some rank touched the memory of another.
  int64_t instructions = 0;
  std::string printed;
  Recording recording;
  std::vector<bool> entered_blocks;        // By SourceOp::block. It ends at the last one entered.
  std::set<Location> assumed_waits;        // Those that passed only because of Launch::outside_signals.
  std::vector<MissingSync> missing_syncs;  // Of the races that one core can mend.
  FlagsInUse flags_in_use;
  Workspaces fifo_rings;
  RuleCounts passed_by_rule{};
  /// How the outputs of another schedule differ from the eager one's, if both were computed.
  std::optional<std::vector<Difference>> differences;
};

/// Runs every block. An isa::Pointer's buffer is a position in `buffers`, which holds those of one rank after another.
/// The findings are the eager schedule's, and the buffers' contents those of the launch's own.
Outcome run(const Launch& launch, std::vector<Buffer>& buffers);

}  // namespace ptosim::sim

/// Those that a user can ask for.
template <>
inline constexpr auto ptosim::isa::kNames<ptosim::sim::SyncMode> = std::array{"as-written", "auto"};
