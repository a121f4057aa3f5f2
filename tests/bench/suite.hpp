// Registers benchmarks, and the ratios between their times that the program reports.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace ptosim::bench {

using Work = std::function<void()>;

/// Registers a benchmark of the work that `prepare` returns. Neither `prepare` nor the first call of the work is timed.
/// With `items`, a rate is reported too.
void add(const std::string& name, const std::function<Work()>& prepare, int64_t items = 0);

/// The time of the benchmark `over` divided by that of `under`, with an optional target.
struct Ratio {
  std::string over;
  std::string under;
  std::optional<double> at_most;
};
using Ratios = std::vector<Ratio>;

Ratios add_workloads();
Ratios add_scaling();
Ratios add_stages();
Ratios add_families();

}  // namespace ptosim::bench
