// What a timeline says to a kernel's author: what bounds it, how near the peaks it is, and which lines to look at.
#pragma once

#include "models/timeline.hpp"

namespace ptosim::models {

/// The version of the timing model. It rises with each release that gives other cycles for the same kernel and chip.
inline constexpr int kModelVersion = 4;

/// The summary of a timeline that `run` prints.
struct Verdict {
  /// What limits the kernel's speed.
  enum class Bound : uint8_t { Pipe, Memory, Sync };
  /// The achieved and the peak throughput of the cube units, the vector units, L2 or HBM.
  struct Rate {
    std::string_view name;
    bool counts_flops = false;  // If false, it counts bytes.
    int64_t amount = 0;
    double per_second = 0;
    double peak_per_second = 0;  // Of the cores that the launch uses, or of the chip's memory.
  };
  /// The cycles of the critical path that go to the work of one pipe, or to one other Cause.
  struct Part {
    std::string_view name;
    Cycles cycles = 0;
  };
  /// The cycles of the critical path that go to one op on one pipe at one place in the source.
  struct Line {
    const sim::Action* action = nullptr;
    Cycles cycles = 0;
  };
  /// The stalls of one pipe at one wait for one op, summed over all cores of a kind.
  struct Stalls {
    isa::CoreKind kind = isa::CoreKind::Vector;
    isa::Pipe pipe = isa::Pipe::S;
    const sim::Action* wait = nullptr;
    const sim::Action* awaited = nullptr;
    Cycles cycles = 0;
    int64_t count = 0;
  };

  Bound bound = Bound::Sync;
  std::string_view busiest;  // The name of the busiest unit: a pipe, L2 or HBM.
  Cycles busiest_cycles = 0;
  int core = 0;  // With `pipe`, the pipe that limits the speed, or else the busiest pipe.
  isa::Pipe pipe = isa::Pipe::S;
  std::vector<Rate> rates;
  /// `parts`, `lines` and `stalls` are each sorted with the most cycles first. `parts` and `lines` each sum to the
  /// timeline's cycles.
  std::vector<Part> parts;
  std::vector<Line> lines;
  std::vector<Stalls> stalls;
};

/// Returns the verdict on a timeline, which must have at least Detail::Totals.
Verdict judge(const Timeline& timeline, const Chip& chip);

}  // namespace ptosim::models

template <>
inline constexpr auto ptosim::isa::kNames<ptosim::models::Verdict::Bound> = std::array{"pipe", "memory", "sync"};
