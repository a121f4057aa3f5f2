// What each file of benchmarks adds to the program.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace ptosim::bench {

using Work = std::function<void()>;

/// `prepare` is not timed, and nor is the first call of the work that it returns. `items` gives a rate.
void add(const std::string& name, const std::function<Work()>& prepare, int64_t items = 0);

/// The time of one benchmark over that of another.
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
