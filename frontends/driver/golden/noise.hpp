// A run in which every inexact op is as far off as the table of tolerances allows.
#pragma once

#include "frontends/driver/golden/lineage.hpp"

namespace ptosim::driver {

/// The greatest distance between neighbours of a float type, relative to their size.
double relative_step(isa::DType dtype);

/// It must follow the tracer among the probes.
class Noise final : public sim::Probe {
 public:
  /// Larger numbers stand for infinity in masks and paddings, and are as exact as that.
  static constexpr double kHuge = 1e30;

  /// In the second trial all approximations err upwards, as a board's may. In the others every sign is random.
  Noise(const Tracer& tracer, int trial) : tracer_(tracer), trial_(trial) {}

  void before(const sim::Effect& effect) override;
  void after(const sim::Effect& effect) override;

 private:
  const Tracer& tracer_;
  int trial_;
  std::vector<double> magnitudes_;  // For each result of the running op, that of its intermediate values, if known.
};

}  // namespace ptosim::driver
