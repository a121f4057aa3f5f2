// What a timeline says to a kernel's author: what bounds it, how near the peaks it is, and which lines to look at.
#pragma once

#include "models/timeline.hpp"

namespace ptosim::models {

/// Rises with each release that gives other cycles for the same kernel and chip.
inline constexpr int kModelVersion = 3;

struct Verdict {
  enum class Bound : uint8_t { Pipe, Memory, Sync };
  struct Rate {
    std::string_view name;
    bool counts_flops = false;  // Or else bytes.
    int64_t amount = 0;
    double per_second = 0;
    double peak_per_second = 0;  // Of the cores that the launch uses, or of the chip's memory.
  };
  /// A pipe at work, or another Cause.
  struct Part {
    std::string_view name;
    Cycles cycles = 0;
  };
  /// All actions of one op on one pipe at one place in the source.
  struct Line {
    const sim::Action* action = nullptr;
    Cycles cycles = 0;
  };
  /// Those of all cores of a kind.
  struct Stalls {
    isa::CoreKind kind = isa::CoreKind::Vector;
    isa::Pipe pipe = isa::Pipe::S;
    const sim::Action* wait = nullptr;
    const sim::Action* awaited = nullptr;
    Cycles cycles = 0;
    int64_t count = 0;
  };

  Bound bound = Bound::Sync;
  std::string_view busiest;  // A pipe, L2 or HBM.
  Cycles busiest_cycles = 0;
  int core = 0;  // These two name the pipe that binds, or else the busiest.
  isa::Pipe pipe = isa::Pipe::S;
  std::vector<Rate> rates;
  std::vector<Part> parts;  // These three have their greatest first. The first two each sum to the cycles.
  std::vector<Line> lines;
  std::vector<Stalls> stalls;
};

/// The timeline needs Detail::Totals at least.
Verdict judge(const Timeline& timeline, const Chip& chip);

}  // namespace ptosim::models

template <>
inline constexpr auto ptosim::isa::kNames<ptosim::models::Verdict::Bound> = std::array{"pipe", "memory", "sync"};
