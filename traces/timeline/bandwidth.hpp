// Memory bandwidth over time, for the report page and for Perfetto traces.
#pragma once

#include <algorithm>
#include <vector>

#include "models/timeline.hpp"

namespace ptosim::traces {

/// The traffic of each rank's L2 and HBM, as means over a bounded number of equal steps.
class Bandwidth {
 public:
  Bandwidth(const models::Timeline& timeline, const models::Chip& chip)
      : step_(std::max(isa::ceil_div(timeline.cycles, kMaxSteps), kLeastStepCycles)),
        gb_per_s_of_a_byte_(chip.clock_mhz / 1e3 / static_cast<double>(step_)),
        series_(2 * timeline.memories.size(), std::vector<double>(timeline.cycles / step_ + 1)) {}

  void add(const models::Traffic& traffic) {
    std::vector<double>& steps = series_[2 * traffic.rank + (traffic.is_hbm ? 1 : 0)];
    const auto length = static_cast<double>(step_);
    for (auto i = static_cast<std::size_t>(traffic.begin / length); i < steps.size(); ++i) {
      const double from = static_cast<double>(i) * length;
      const double inside = std::min(traffic.flows_until, from + length) - std::max(traffic.begin, from);
      if (inside <= 0) break;
      steps[i] +=
          static_cast<double>(traffic.bytes) * inside / (traffic.flows_until - traffic.begin) * gb_per_s_of_a_byte_;
    }
  }

  models::Cycles step() const { return step_; }
  int ranks() const { return static_cast<int>(series_.size() / 2); }
  const std::vector<double>& gb_per_s(int rank, bool of_hbm) const { return series_[2 * rank + (of_hbm ? 1 : 0)]; }

 private:
  static constexpr int64_t kMaxSteps = 2000;
  static constexpr models::Cycles kLeastStepCycles = 128;

  models::Cycles step_;
  double gb_per_s_of_a_byte_;
  std::vector<std::vector<double>> series_;
};

}  // namespace ptosim::traces
