// Adds noise to a run, so that every inexact op is as far off as the table of tolerances allows.
#pragma once

#include "frontends/driver/golden/lineage.hpp"

namespace ptosim::driver {

/// Returns the greatest distance between neighbouring values of a float type, relative to their size.
double relative_step(isa::DType dtype);

/// A probe that perturbs the results of each inexact op. It must come after the tracer in the list of probes.
class Noise final : public sim::Probe {
 public:
  /// Numbers from this size up stand for infinity in masks and paddings, and so get no noise.
  static constexpr double kHuge = 1e30;

  /// In the second trial all approximations err upwards, as a board's may. In the others every sign is random.
  Noise(const LineageTracer& tracer, int trial) : tracer_(tracer), trial_(trial) {}

  void before(const sim::ProbedOp& effect) override;
  void after(const sim::ProbedOp& effect) override;

 private:
  const LineageTracer& tracer_;
  int trial_;
  // For each element of the running op's result, the magnitude of its intermediate values, if that is known.
  std::vector<double> magnitudes_;
};

}  // namespace ptosim::driver
