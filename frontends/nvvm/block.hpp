// One thread block, and the run that checks it.
#pragma once

#include "frontends/nvvm/mbarriers.hpp"
#include "frontends/nvvm/meetings.hpp"
#include "frontends/nvvm/program.hpp"

namespace ptosim::nvvm {

struct Launch {
  std::size_t function = 0;  // Among the program's.
  Shape shape{1, 1, 1};
  std::vector<ir::Slot> arguments;  // A pointer gives the position of its buffer.
  bool strict = false;
};

struct Outcome {
  std::vector<sim::Finding> findings;
  std::vector<sim::Finding> only_if_strict;
  int64_t instructions = 0;
  bool completed = false;
  bool has_failed_a_test = false;
  std::vector<bool> entered_blocks;
};

/// What the ops of a thread work on.
struct Block {
  Block(const Launch& launch, const sim::Limits& limits, Mbarriers::Tests tests);

  Shape shape;
  ThreadFindings findings;
  Memory memory;
  std::vector<isa::Pointer> variables;
  Threads threads;
  WarpMeetings warps;
  CtaBarriers barriers{threads, findings};
  Mbarriers mbarriers;
};

Outcome check(const Program& program, const Launch& launch, std::vector<sim::Buffer>& buffers);

}  // namespace ptosim::nvvm
