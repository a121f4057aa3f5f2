// The arithmetic of each family of ops, beside a plain loop over as many floats.
#include <fmt/format.h>

#include "tests/bench/limits.hpp"
#include "tests/bench/op_samples.hpp"
#include "tests/bench/suite.hpp"

namespace ptosim::bench {

Ratios add_families() {
  constexpr int64_t kElements = kRows * kCols;
  const auto plain = []() -> Work {
    return [floats = std::vector<float>(3 * kElements)]() mutable {
      plain_add(&floats[0], &floats[kElements], &floats[2 * kElements], kElements);
    };
  };
  add("op/plain_loop", plain);
  Ratios ratios;
  for (const Sample& sample : samples()) {
    ratios.push_back({fmt::format("op/{}/{}{}", sample.family, sample.op, sample.variant), "op/plain_loop"});
    add(ratios.back().over, [sample] { return prepare(sample); });
  }
  return ratios;
}

}  // namespace ptosim::bench
