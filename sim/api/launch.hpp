// A launch, as the executor takes it: the programs of a kernel, the hardware and the options.
#pragma once

#include <functional>
#include <set>
#include <vector>

#include "isa/types/view.hpp"
#include "sim/api/hardware.hpp"
#include "sim/api/modes.hpp"
#include "sim/api/ordering_rule.hpp"
#include "sim/api/source_op.hpp"
#include "sim/support/limits.hpp"

namespace ptosim::sim {

class Core;
class Observer;
class PathTracer;
class Probe;

/// The scalar code of one kind of core. It runs on a fiber, so calls on the Core may block.
struct Program {
  isa::CoreKind kind = isa::CoreKind::Vector;
  const SourceOp* site = nullptr;
  std::function<void(Core&)> run;
  bool is_called_by_runtime = false;  // The runtime takes its return for completion, and flushes no cache after it.
};

/// Everything that the executor needs to run a kernel once, except for the buffers.
struct Launch {
  isa::Arch arch = isa::Arch::A3;
  Hardware hardware;
  /// One program, or for a mixed kernel the cube program and then the vector one.
  std::vector<Program> programs;
  int block_dim = 1;
  int ranks = 1;  // The number of devices. Each runs every block, on its own share of the buffers.
  SyncMode sync = SyncMode::AsWritten;
  bool strict = false;  // Also reports the hazards for which it is unknown whether the hardware is safe.
  Schedule schedule = Schedule::Eager;
  uint64_t seed = 0;
  std::byte fill = isa::kGarbage;  // The value of an on-chip byte that nothing has written.
  std::set<int> signal_buffers;    // The buffers with words that a core may poll or wait for.
  std::set<int> outside_signals;   // The buffers that are signalled from outside the launch. Waits on them pass.
  /// Whether ops compute their results. If false, the launch still restarts with arithmetic once a computed value
  /// decides what the kernel does.
  bool computes = true;
  bool records = true;          // Whether to fill Outcome::recording.
  bool records_stages = false;  // The recording has the inside of each op too. It then shows order, and not time.
  int64_t max_instructions = Limits().instructions;
  /// Observers besides the built-in checkers. If the run restarts, they see its ops again.
  std::vector<Observer*> observers;
  std::vector<Probe*> probes;  // They see the data of the launch's own schedule.
  PathTracer* tracer = nullptr;
  /// A deadlock or a trap op at one of these places is reported, and the launch then goes on. The wait ends as if its
  /// signal had come, so the recording of such a launch cannot be timed.
  std::set<Location> passes_over;

  Strictness strictness() const { return strict ? Strictness::Strict : Strictness::Default; }
};

}  // namespace ptosim::sim
