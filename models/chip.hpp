// The numbers of a chip. docs/chips.md says what each means.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "isa/op.hpp"
#include "isa/scope/cost.hpp"
#include "isa/simt/work.hpp"
#include "sim/api/hardware.hpp"

namespace ptosim::models {

using Cycles = int64_t;

/// The sizes, rates and latencies of one chip. An optional number that a description leaves out is zero.
struct Chip {
  /// The costs of issuing and synchronising, and of scalar accesses.
  struct Control {
    double queue_depth = 0;
    double issue_cycles = 0;
    double sync_cycles = 0;
    double flag_latency_cycles = 0;
    double cross_core_latency_cycles = 0;
    double scalar_access_cycles = 0;
  };
  /// L2 and HBM. The rates in TB/s are shared by all cores, and the other costs apply to each core.
  struct Memory {
    double l2_mib = 0;
    double line_bytes = 0;
    double l2_read_tb_per_s = 0;
    double l2_write_tb_per_s = 0;
    double hbm_read_tb_per_s = 0;
    double hbm_write_tb_per_s = 0;
    double l2_loaded_latency_cycles = 0;
    double hbm_loaded_latency_cycles = 0;
    double miss_latency_cycles = 0;
    double miss_burst_cycles = 0;
    double straddle_bytes = 0;
    double bypass_min_bytes = 0;
  };
  /// The cost of one class of vector instruction.
  struct VectorRate {
    double startup_cycles = 0;
    double extra_cycles = 0;
    std::array<double, 2> per_repeat{};  // For narrow elements, and for wide ones.
    std::array<double, 2> per_repeat_in_rows{};
    double per_staggered_repeat = 0;
  };
  /// The costs of the vector pipe.
  struct Vector {
    double min_cycles = 0;
    double mask_cycles = 0;
    double row_cycles = 0;
    double chain_cycles = 0;
    std::array<VectorRate, isa::kVectorClassCount> rates;
  };
  /// The core that runs the register ops of a vector scope on A5.
  struct Scope {
    /// The cost of one class of register op, for narrow elements and for wide ones.
    struct Rate {
      double latency(bool is_wide) const { return latency_cycles[is_wide || latency_cycles[0] == 0 ? 1 : 0]; }
      double interval(bool is_wide) const { return interval_cycles[is_wide || interval_cycles[0] == 0 ? 1 : 0]; }

      std::array<double, 2> latency_cycles{};
      std::array<double, 2> interval_cycles{};
    };

    double startup_cycles = 0;
    double drain_cycles = 0;
    double dispatch_width = 0;
    double queue_depth = 0;
    double memory_ports = 0;
    double store_ports = 0;
    double execution_ports = 0;
    double forwarding_cycles = 0;
    double store_forwarding_cycles = 0;
    std::array<Rate, isa::index_of(isa::scope::Cost::MemBar)> rates;
  };
  /// The costs of SIMT threads on A5.
  struct Simt {
    /// The cost of one kind of instruction, for one warp.
    struct Rate {
      double interval_cycles = 0;
      double latency_cycles = 0;
    };

    double startup_cycles = 0;
    std::array<Rate, isa::simt::kUnitCount> rates;
  };
  /// The costs of the matrix pipe.
  struct Cube {
    double startup_cycles = 0;
    double extra_cycles = 0;
    std::array<double, isa::kNames<isa::DType>.size()> macs_per_cycle{};
  };
  /// The cost of a move from one memory to another.
  struct Path {
    double bytes_per_cycle = 0;
    double converting_bytes_per_cycle = 0;
    double miss_bytes_per_cycle = 0;
    double startup_cycles = 0;
    double extra_cycles = 0;
    double min_cycles = 0;
    double burst_cycles = 0;
    double collision_bytes = 0;
  };

  std::string name;
  isa::Arch arch = isa::Arch::A3;
  double clock_mhz = 0;
  double cube_cores = 0;
  double launch_us = 0;
  std::array<double, isa::kSpaceCount> capacity_kib{};
  double reserved_ub_kib = 0;
  Control control;
  Memory memory;
  Vector vector;
  Scope scope;
  Simt simt;
  Cube cube;
  std::array<std::array<Path, isa::kSpaceCount>, isa::kSpaceCount> paths{};

  const Path& path(isa::Space from, isa::Space to) const { return paths[index_of(from)][index_of(to)]; }
  double bytes_per_cycle(double tb_per_s) const { return tb_per_s * 1e6 / clock_mhz; }
  sim::Hardware hardware() const;
};

/// One number of a Chip, and what a description may give for it.
struct Number {
  std::string key;  // Such as "memory.l2_mib".
  double* value = nullptr;
  double least = 0;
  double most = 0;
  bool is_whole = false;
  bool is_required = false;
};

/// Lists the chip's numbers, in the order of a description. Which of them are required depends on the chip's `arch`.
std::vector<Number> numbers_of(Chip& chip);

}  // namespace ptosim::models
