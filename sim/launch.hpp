// The one entry to the executor: a launch in, its outcome out.
#pragma once

#include <functional>
#include <vector>

#include "sim/buffer.hpp"
#include "sim/finding.hpp"
#include "sim/recording.hpp"

namespace ptosim::sim {

class Core;

/// The scalar code of one kind of core. It runs on a fiber, so calls on the Core may block.
struct Program {
  isa::CoreKind kind = isa::CoreKind::Vector;
  const Site* site = nullptr;
  std::function<void(Core&)> run;
};

/// The facts of a chip that decide results and findings.
struct Hardware {
  isa::Capacities capacities{};
  int cube_cores = 1;
  int vector_cores = 2;
};

enum class SyncMode : uint8_t {
  AsWritten,
  Auto,     // Data dependencies order each core's pipes as well.
  Ignored,  // Nothing waits and nothing races: a rehearsal of the control path and the addresses.
};

inline constexpr int64_t kDefaultMaxInstructions = 50'000'000;

struct Launch {
  isa::Arch arch = isa::Arch::A3;
  Hardware hardware;
  /// One program, or for a mixed kernel the cube program and then the vector one.
  std::vector<Program> programs;
  int block_dim = 1;
  SyncMode sync = SyncMode::AsWritten;
  bool computes = true;  // If not, it still does so once a computed value decides what the kernel does.
  bool records = true;
  int64_t max_instructions = kDefaultMaxInstructions;
  std::vector<Observer*> observers;  // Beside the built-in checkers.
};

struct Outcome {
  std::vector<Finding> findings;
  bool completed = false;  // False after a deadlock, or an error that stopped the launch.
  int64_t instructions = 0;
  std::string printed;
  Recording recording;
};

/// Runs every block. An isa::Pointer's buffer is a position in `buffers`.
Outcome run(const Launch& launch, std::vector<Buffer>& buffers);

}  // namespace ptosim::sim
