#include "frontends/driver/compare/elements.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace ptosim::driver {
namespace {

using isa::DType;
using isa::Scalar;

/// Returns the value's position among the sorted values of its type, counted from an arbitrary start.
uint64_t ordinal_of(Scalar value) {
  constexpr uint64_t kMiddle = uint64_t{1} << 63;
  if (!is_float(value.dtype)) return value.integer() + (info_of(value.dtype).is_signed ? kMiddle : 0);
  const uint64_t sign = uint64_t{1} << (is_packed(value.dtype) ? 3 : 8 * size_of(value.dtype) - 1);
  if (value.dtype == DType::F8E8M0) return value.bits;
  uint64_t magnitude = value.bits & ~sign;
  if (value.dtype == DType::HiF8) {
    // The codes of HiF8 are not in the order of their values.
    magnitude = 0;
    for (uint64_t code = 0; code < sign; ++code)
      magnitude += Scalar{DType::HiF8, code}.real() < std::abs(value.real()) ? 1 : 0;
  }
  return (value.bits & sign) != 0 ? kMiddle - magnitude : kMiddle + magnitude;
}

/// Returns by how much an element exceeds its tolerance, or nothing if it passes.
std::optional<double> excess_of(Scalar got, Scalar want, const traces::Tolerance& tolerance) {
  const double actual = got.real();
  const double expected = want.real();
  if (std::isnan(actual) && std::isnan(expected)) return std::nullopt;
  if (!std::isfinite(actual) || !std::isfinite(expected))
    return actual == expected ? std::nullopt : std::optional(std::numeric_limits<double>::infinity());
  const double excess = std::abs(actual - expected) - (tolerance.atol + tolerance.rtol * std::abs(expected));
  if (is_float(got.dtype) && excess <= 0) return std::nullopt;
  const uint64_t ulps = ulps_between(got, want).value_or(0);
  if (ulps <= tolerance.ulp) return std::nullopt;
  return is_float(got.dtype) ? excess : static_cast<double>(ulps);
}

}  // namespace

std::optional<uint64_t> ulps_between(Scalar a, Scalar b) {
  if (std::isnan(a.real()) || std::isnan(b.real())) return std::nullopt;
  const uint64_t first = ordinal_of(a);
  const uint64_t second = ordinal_of(b);
  return std::max(first, second) - std::min(first, second);
}

std::vector<int64_t> coordinates_of(int64_t index, const std::vector<int64_t>& shape) {
  std::vector<int64_t> coordinates(shape.size());
  for (std::size_t dim = shape.size(); dim-- > 0; index /= shape[dim])
    coordinates[dim] = dim == 0 ? index : index % shape[dim];
  return coordinates;
}

traces::Comparison compare(const Expected& expected, std::span<const std::byte> actual, std::vector<bool>* wrong) {
  const DType dtype = expected.dtype;
  traces::Comparison result{
      .file = expected.file, .dtype = dtype, .tolerance = expected.tolerance, .count = expected.count()};
  if (!is_float(dtype)) result.tolerance.rtol = result.tolerance.atol = 0;
  if (actual.size() != expected.bytes.size()) {
    result.wrong_size_bytes = std::ssize(actual);
    return result;
  }
  result.dont_care = std::ssize(expected.dont_care) - std::ranges::count(expected.dont_care, '\0');
  if (wrong != nullptr) wrong->assign(result.count, false);
  const std::span<const std::byte> golden = std::as_bytes(std::span(expected.bytes));
  const int64_t element = size_of(dtype);
  double worst_excess = 0;
  for (int64_t i = 0; i < result.count; ++i) {
    const auto got_bits = Scalar::load(dtype, &actual[i * element]);
    const auto want_bits = Scalar::load(dtype, &golden[i * element]);
    if (got_bits == want_bits || (result.dont_care > 0 && expected.dont_care[i] != 0)) continue;
    bool fails = false;
    for (int half = 0; half < (is_packed(dtype) ? 2 : 1); ++half) {
      const auto part_of = [&](Scalar all) {
        return is_packed(dtype) ? Scalar{dtype, all.bits >> 4 * half & 0xF} : all;
      };
      const Scalar got = part_of(got_bits);
      const Scalar want = part_of(want_bits);
      const std::optional<double> excess = excess_of(got, want, expected.tolerance);
      if (!excess) continue;
      fails = true;
      if (result.worst && *excess <= worst_excess) continue;
      worst_excess = *excess;
      result.worst = {i, got.to_string(), want.to_string(), coordinates_of(i, expected.shape), ulps_between(got, want)};
    }
    result.mismatches += fails ? 1 : 0;
    if (wrong != nullptr) (*wrong)[i] = fails;
  }
  return result;
}

}  // namespace ptosim::driver
