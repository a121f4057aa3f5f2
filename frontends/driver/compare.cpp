#include "frontends/driver/compare.hpp"

#include <cmath>
#include <limits>

namespace ptosim::driver {

traces::Comparison compare(isa::DType dtype, std::span<const std::byte> actual, std::span<const std::byte> expected,
                           double rtol, double atol) {
  const int64_t element = size_of(dtype);
  traces::Comparison result{.count = std::ssize(expected) / element};
  double worst_excess = 0;
  for (int64_t i = 0; i < result.count; ++i) {
    const auto got = isa::Scalar::load(dtype, &actual[i * element]);
    const auto want = isa::Scalar::load(dtype, &expected[i * element]);
    if (got == want) continue;
    double excess = std::abs(got.real() - want.real());
    if (is_float(dtype) && !is_packed(dtype)) {
      if (std::isnan(got.real()) && std::isnan(want.real())) continue;
      const bool finite = std::isfinite(got.real()) && std::isfinite(want.real());
      excess = finite ? excess - (atol + rtol * std::abs(want.real())) : std::numeric_limits<double>::infinity();
      if (excess <= 0) continue;
    }
    if (++result.mismatches == 1 || excess > worst_excess) {
      worst_excess = excess;
      result.worst = {i, got.to_string(), want.to_string()};
    }
  }
  return result;
}

}  // namespace ptosim::driver
