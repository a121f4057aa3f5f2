// The interface of the timing model, which takes a recording and gives a timeline.
#pragma once

#include <array>
#include <set>
#include <vector>

#include "models/chip.hpp"
#include "sim/api/recording.hpp"

namespace ptosim::models {

/// The input of the timing model. The same replay always gives the same timeline.
struct Replay {
  sim::Recording recording;
  Chip chip;
  bool is_warm = false;     // L2 starts as the same launch would have left it, instead of empty.
  std::set<int> bypass_l2;  // The numbers of the buffers whose transfers bypass L2.
};

/// Why the critical path spends a cycle where it does.
enum class Cause : uint8_t {
  Work,     // An op holds its pipe.
  Startup,  // An op has released its pipe, but what comes next needs it to finish.
  L2,       // A transfer waits for the bandwidth that the cores share, of L2 or of HBM.
  Hbm,
  Sync,  // Sets, waits and barriers themselves, and the latency of a flag.
  CrossCore,
  Issue,
};

/// A stretch of the critical path.
struct Leg {
  const sim::Action* action = nullptr;
  int core = 0;
  Cause cause = Cause::Work;
  Cycles begin = 0;
  Cycles end = 0;
};

/// The operation that a wait waited for, and its core. The action is null if the set followed no operation.
struct Awaited {
  const sim::Action* action = nullptr;
  int core = 0;
};

/// The time that one record adds to its pipe. A pipe retires its records in order, so slices never overlap.
struct Slice {
  /// Where and when the set ran that a wait is paired with.
  struct Set {
    int core = 0;
    isa::Pipe pipe = isa::Pipe::S;
    Cycles begin = 0;
  };

  const sim::Action* action = nullptr;
  int core = 0;
  int64_t record = 0;   // The record's index in the core's stream.
  Cycles started = 0;   // Earlier than `begin` if it overlapped the previous record.
  Cycles released = 0;  // When the pipe could start the next record.
  Cycles begin = 0;
  Cycles end = 0;
  Cycles memory_wait = 0;
  int64_t hbm_bytes = 0;
  Set set;  // For a wait.
};

/// A stretch of time in which a pipe is idle although it has more to do. `wait` is either in the pipe itself, or holds
/// up the scalar unit: as a wait on S, as a barrier on all pipes, or as an instruction whose queue is full.
struct Stall {
  int core = 0;
  isa::Pipe pipe = isa::Pipe::S;
  const sim::Action* wait = nullptr;
  Awaited awaited;
  Cycles begin = 0;
  Cycles end = 0;
};

/// The bytes that one rank's L2 or HBM serves in a stretch of time. The stretches of one memory never overlap.
struct Traffic {
  int rank = 0;
  bool is_hbm = false;
  double begin = 0;
  double end = 0;
  int64_t bytes = 0;
  double flows_until = 0;  // Past `end`, if the core takes the bytes more slowly than the memory could give them.
};

/// The name and width of a SystemC signal. Its path starts at the core or the memory that has it.
struct Wire {
  std::vector<std::string> path;
  int bits = 1;
};

/// Receives the events of a run as they happen, so that nothing has to store them. Each pipe's slices and stalls come
/// in the order of time.
class Listener {
 public:
  virtual ~Listener() = default;

  virtual void on_slice(const Slice& /*slice*/) {}
  virtual void on_stall(const Stall& /*stall*/) {}
  virtual void on_traffic(const Traffic& /*traffic*/) {}
  /// Called at the end of the run for each wait that never passes. The stall has no `awaited` and no `end`.
  virtual void on_hang(const Stall& /*stall*/) {}

  virtual bool wants_wires() const { return false; }
  /// Declares a wire. All wires are declared before any change. Each starts at zero, and they are numbered in the order
  /// of these calls.
  virtual void on_wire(const Wire& /*wire*/) {}
  virtual void on_change(Cycles /*time*/, int /*wire*/, uint32_t /*value*/) {}
};

/// The result of the timing model: the cycles of a launch, how busy each unit was, the critical path and the stalls.
struct Timeline {
  /// The totals of one pipe.
  struct Track {
    Cycles busy = 0;         // Cycles with an operation in flight or, for S, spent issuing.
    Cycles memory_wait = 0;  // The part of `busy` that L2 and HBM added.
  };
  /// The totals of one core.
  struct Core {
    sim::CoreInfo info;
    std::array<Track, isa::kPipeCount> tracks;
  };
  /// The traffic and the busy cycles of one rank's L2 and HBM.
  struct Memory {
    int64_t l2_bytes = 0;  // All that the cores load and store.
    int64_t hbm_bytes = 0;
    double l2_busy = 0;
    double hbm_busy = 0;
  };
  /// The useful arithmetic of all cube units, or of all vector units.
  struct Arithmetic {
    int64_t flops = 0;
    double cycles_at_peak = 0;  // Summed over the cores.
  };
  /// The cycles of the critical path that one action owns for one cause.
  struct Share {
    const sim::Action* action = nullptr;
    Cause cause = Cause::Work;
    Cycles cycles = 0;
  };
  /// The sum of the stalls, on one pipe of one core, that have the same wait and the same awaited operation.
  struct Stalls {
    int core = 0;
    isa::Pipe pipe = isa::Pipe::S;
    const sim::Action* wait = nullptr;
    const sim::Action* awaited = nullptr;
    Cycles cycles = 0;
    int64_t count = 0;
  };

  Cycles cycles = 0;
  std::vector<Core> cores;
  std::vector<Memory> memories;
  Arithmetic cube;
  Arithmetic vector;
  std::vector<Share> critical_path;
  std::vector<Leg> legs;  // The critical path in the order of time, for Detail::Legs only.
  std::vector<Stalls> stalls;
};

/// How much of the critical path and the stalls a timeline keeps. Only legs take memory that grows with the run.
enum class Detail : uint8_t { None, Totals, Legs };

/// Runs the SystemC machine. It can be called any number of times, from any thread. The recording of a deadlocked
/// launch gives its timeline up to the hang. The timeline points into the recording.
Timeline simulate(const Replay& replay, Detail detail, Listener* listener = nullptr);

}  // namespace ptosim::models

template <>
inline constexpr auto ptosim::isa::kNames<ptosim::models::Cause> =
    std::array{"work", "start-up", "L2", "HBM", "sync", "cross-core", "issue"};
