// The one entry to the timing model: a recording in, a timeline out.
#pragma once

#include <array>
#include <set>
#include <vector>

#include "models/chip.hpp"
#include "sim/api/recording.hpp"

namespace ptosim::models {

/// All that a timeline depends on. The same replay always gives the same one.
struct Replay {
  sim::Recording recording;
  Chip chip;
  bool is_warm = false;     // L2 is as the same launch would have left it, and not empty.
  std::set<int> bypass_l2;  // Buffers.
};

/// Why the critical path spends a cycle where it does.
enum class Cause : uint8_t {
  Work,     // An op holds its pipe.
  Startup,  // It has yet to finish, and what comes next needs it to.
  L2,       // It waits for the bandwidth that the cores share.
  Hbm,
  Sync,  // Sets, waits and barriers themselves, and the way of a flag.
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

/// An operation on some core. The action is null if a wait follows from no operation.
struct Awaited {
  const sim::Action* action = nullptr;
  int core = 0;
};

/// A pipe retires its records in order. A slice is the time that one adds to its pipe, so slices never overlap.
struct Slice {
  struct Set {
    int core = 0;
    isa::Pipe pipe = isa::Pipe::S;
    Cycles begin = 0;
  };

  const sim::Action* action = nullptr;
  int core = 0;
  int64_t record = 0;   // Its place in the core's stream.
  Cycles started = 0;   // Before `begin`, if it overlapped the record before.
  Cycles released = 0;  // When the pipe could start the next.
  Cycles begin = 0;
  Cycles end = 0;
  Cycles memory_wait = 0;
  int64_t hbm_bytes = 0;
  Set set;  // For a wait.
};

/// A pipe stands idle although it has more to do. `wait` is in the pipe itself, or else holds the scalar unit: on S, as
/// a barrier on all pipes, or as an instruction whose queue is full.
struct Stall {
  int core = 0;
  isa::Pipe pipe = isa::Pipe::S;
  const sim::Action* wait = nullptr;
  Awaited awaited;
  Cycles begin = 0;
  Cycles end = 0;
};

/// What one rank's L2 or HBM serves in a stretch of time. The stretches of one never overlap.
struct Traffic {
  int rank = 0;
  bool is_hbm = false;
  double begin = 0;
  double end = 0;
  int64_t bytes = 0;
  double flows_until = 0;  // Past `end`, if the core takes the bytes more slowly than the memory could give them.
};

/// A SystemC signal. Its path runs from the core or the memory down.
struct Wire {
  std::vector<std::string> path;
  int bits = 1;
};

/// Sees a run as it goes, so that nothing has to keep it. Each pipe's slices and stalls come in the order of time.
class Listener {
 public:
  virtual ~Listener() = default;

  virtual void on_slice(const Slice& /*slice*/) {}
  virtual void on_stall(const Stall& /*stall*/) {}
  virtual void on_traffic(const Traffic& /*traffic*/) {}
  /// At the end, for each wait that never passes. It has no `awaited` and no `end`.
  virtual void on_hang(const Stall& /*stall*/) {}

  virtual bool wants_wires() const { return false; }
  /// All wires come before any change. Each starts at zero, and is numbered by its place in that order.
  virtual void on_wire(const Wire& /*wire*/) {}
  virtual void on_change(Cycles /*time*/, int /*wire*/, uint32_t /*value*/) {}
};

struct Timeline {
  struct Track {
    Cycles busy = 0;         // With an operation in flight; for S, issuing too.
    Cycles memory_wait = 0;  // The part of that which L2 and HBM added.
  };
  struct Core {
    sim::CoreInfo info;
    std::array<Track, isa::kPipeCount> tracks;
  };
  /// For each rank.
  struct Memory {
    int64_t l2_bytes = 0;  // All that the cores load and store.
    int64_t hbm_bytes = 0;
    double l2_busy = 0;
    double hbm_busy = 0;
  };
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
  /// All the stalls of one pipe of one core that have the same two actions.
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
  std::vector<Leg> legs;  // The same path in the order of time.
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
