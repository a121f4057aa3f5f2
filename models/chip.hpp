// A chip description, read from its file in models/chips. The model itself holds no numbers.
#pragma once

#include <map>
#include <string>

#include "sim/launch.hpp"

namespace ptosim::models {

using Cycles = int64_t;

struct Chip {
  struct VectorRate {
    double startup_cycles = 0;
    double per_repeat_32bit = 0;
    double per_repeat_16bit = 0;  // And for narrower types.
  };
  struct Path {
    double bytes_per_cycle = 0;
    double startup_cycles = 0;
    double min_cycles = 0;
  };

  std::string name;
  double clock_mhz = 0;
  sim::Hardware hardware;

  int64_t l2_bytes = 0;
  double l2_bytes_per_cycle = 0;  // These two are shared by all cores.
  double hbm_bytes_per_cycle = 0;

  std::size_t queue_depth = 0;
  Cycles issue_cycles = 0;
  Cycles sync_cycles = 0;
  double scalar_access_cycles = 0;
  Cycles flag_latency_cycles = 0;
  Cycles cross_core_latency_cycles = 0;

  double vector_min_cycles = 0;
  std::map<isa::CostClass, VectorRate> vector_rates;
  double cube_startup_cycles = 0;
  std::map<isa::DType, double> macs_per_cycle;
  std::map<std::pair<isa::Space, isa::Space>, Path> paths;
};

const Chip& default_chip(isa::Arch arch);

}  // namespace ptosim::models
