// Runs and checks one thread block of an NVVM kernel.
#pragma once

#include "frontends/nvvm/mbarriers.hpp"
#include "frontends/nvvm/meetings.hpp"
#include "frontends/nvvm/program.hpp"

namespace ptosim::nvvm {

/// What to run: a function, the shape of its thread block, and its arguments.
struct Launch {
  std::size_t function = 0;  // The function's position in the program.
  Shape shape{1, 1, 1};
  std::vector<ir::Slot> arguments;  // A pointer argument holds the position of its buffer.
  bool strict = false;
};

/// The result of checking a launch. `only_if_strict` has the findings that --strict would add.
struct Outcome {
  std::vector<sim::Finding> findings;
  std::vector<sim::Finding> only_if_strict;
  int64_t instructions = 0;
  bool completed = false;
  bool has_failed_a_test = false;
  std::vector<bool> entered_blocks;
};

/// The state of a running thread block: its threads, and the memory and barriers that they share.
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

/// Runs the block and returns its findings. If a test of an mbarrier fails in that run, the block runs again with late
/// tests, and the findings of both runs are merged.
Outcome check(const Program& program, const Launch& launch, std::vector<sim::Buffer>& buffers);

}  // namespace ptosim::nvvm
