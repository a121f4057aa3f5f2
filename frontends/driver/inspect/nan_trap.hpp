// The --trap-nan option.
#pragma once

#include <cmath>

#include "frontends/driver/inspect/origins.hpp"

namespace ptosim::driver {

/// A probe that stops the launch at the first op that makes a NaN.
class NanTrap final : public sim::Probe {
 public:
  void start() override { passed_on_at_.reset(); }
  void before(const sim::ProbedOp& effect) override { watch_.before(effect); }
  void after(const sim::ProbedOp& effect) override;

  /// Returns the place of the first store of a NaN that no op made.
  const std::optional<sim::Location>& passed_on_at() const { return passed_on_at_; }

 private:
  OriginWatch watch_{[](double value) { return std::isnan(value); }};
  std::optional<sim::Location> passed_on_at_;
};

}  // namespace ptosim::driver
