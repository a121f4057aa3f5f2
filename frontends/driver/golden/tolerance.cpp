#include "frontends/driver/golden/tolerance.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "frontends/driver/compare/elements.hpp"
#include "frontends/driver/golden/noise.hpp"
#include "frontends/support/literal.hpp"
#include "sim/support/text.hpp"

namespace ptosim::driver {
namespace {

using isa::DType;

/// The factor on the measured error, since a few trials do not meet the worst case.
constexpr double kMargin = 4;
/// The limit on atol, as a share of a large element. A wider atol would let a wrong tile pass.
constexpr double kMaxAtolShare = 1.0 / 16;
/// Outputs with fewer elements than this give few samples in each trial, and so get more trials.
constexpr int64_t kFewElements = 4096;
constexpr int kTrials = 2;
constexpr int kTrialsForFew = 6;

/// Rounds up to two significant digits.
double rounded_up(double value) {
  const auto shortened = [](double x) { return parse_real(fmt::format("{:.1e}", x)).value_or(x); };
  double result = shortened(value);
  for (double more = value; result < value; more *= 1.004) result = shortened(more);
  return result;
}

void apply_table(Golden& golden, const Lineage& lineage) {
  const DType dtype = golden.stored.dtype();
  if (!is_float(dtype)) {
    const bool may_flip = lineage.is_rounded_float && lineage.varies_by_board;
    golden.tolerance.ulp = may_flip ? 1 : 0;
    golden.reason = may_flip ? "integers, rounded from floats that a board computes a little differently" : "integers";
    return;
  }
  std::vector<std::string> terms;
  double rtol = 0;
  for (std::size_t i = 0; i < lineage.depths.size(); ++i) {
    if (lineage.depths[i] == 0) continue;
    rtol += relative_step(static_cast<DType>(i)) * std::sqrt(lineage.depths[i]);
    terms.push_back(fmt::format("{} to {}", sim::counted(lineage.depths[i], "rounding"), isa::kNames<DType>[i]));
  }
  for (const auto& [name, tolerance] : lineage.approximations) {
    rtol += tolerance;
    terms.emplace_back(name);
  }
  // Small types get one ULP too. A subnormal's step is more than rtol of its value, and only they meet many subnormals.
  golden.tolerance = {.rtol = rounded_up(rtol), .ulp = rtol > 0 && size_of(dtype) < 4 ? 1U : 0U};
  const double earlier = rtol - relative_step(dtype);
  if (size_of(dtype) < 4 && lineage.depths[index_of(dtype)] == 1 && earlier <= relative_step(dtype) / 2)
    golden.rtol_before_last_rounding = rounded_up(earlier);
  golden.reason = terms.empty() ? "nothing rounds it" : fmt::to_string(fmt::join(terms, ", "));
}

/// Returns the magnitude that nine in ten of the nonzero elements stay below.
double large_element(const Golden& golden) {
  std::vector<double> sizes;
  for (int64_t i = 0; i < golden.stored.count(); ++i) {
    const double size = std::abs(golden.stored.at(i).real());
    if (size > 0 && size < Noise::kHuge && !golden.dont_care[i]) sizes.push_back(size);
  }
  if (sizes.empty()) return 0;
  const auto place = sizes.begin() + std::ssize(sizes) * 9 / 10;
  std::nth_element(sizes.begin(), place, sizes.end());
  return *place;
}

/// Updates `excesses`, each element's greatest error beyond the table's tolerance, with the results of one trial.
void measure(Golden& golden, const StoredElements& trial, const Lineage& everything, std::vector<float>& excesses) {
  // The trial had to round its perturbed values, which adds up to half a step.
  const double slack = is_float(trial.dtype()) ? relative_step(trial.dtype()) / 2 : 0;
  for (int64_t i = 0; i < trial.count(); ++i) {
    if (golden.dont_care[i] || trial.equals(golden.stored, i)) continue;
    // The output seemed exact but has changed, so an inexact value reached it through the scalar code.
    if (is_float(trial.dtype()) && golden.tolerance.rtol == 0) apply_table(golden, everything);
    for (const bool high : {false, true}) {
      const isa::Scalar want = golden.stored.at(i, high);
      const isa::Scalar got = trial.at(i, high);
      if (ulps_between(got, want).value_or(UINT64_MAX) <= golden.tolerance.ulp || !std::isfinite(want.real())) continue;
      const double excess =
          std::abs(got.real() - want.real()) - (golden.tolerance.rtol + slack) * std::abs(want.real());
      excesses[i] = std::isnan(excess) ? INFINITY : std::max(excesses[i], static_cast<float>(excess));
    }
  }
}

void allow_for(Golden& golden, const std::vector<float>& excesses) {
  const double limit = is_float(golden.stored.dtype()) ? kMaxAtolShare * large_element(golden) : 0;
  double worst = 0;
  for (const double excess : excesses) {
    if (excess <= limit) worst = std::max(worst, excess);
    // Plain roundings are the same on every board.
    golden.unstable += excess > limit && golden.output.lineage.varies_by_board ? 1 : 0;
  }
  if (worst == 0) {
    golden.tolerance.rtol = golden.rtol_before_last_rounding.value_or(golden.tolerance.rtol);
    return;
  }
  golden.tolerance.atol = rounded_up(std::min(kMargin * worst, limit));
  golden.reason += "; atol is for how the kernel magnifies those errors";
}

}  // namespace

void choose_tolerances(const sim::Launch& launch, Arguments& arguments, const Lineage& everything,
                       std::vector<Golden>& goldens) {
  std::vector<std::vector<float>> excesses;
  int64_t elements = 0;
  for (Golden& golden : goldens) {
    apply_table(golden, golden.output.lineage);
    excesses.emplace_back(golden.stored.count());
    elements += golden.stored.count();
  }
  if (everything.is_exact() || goldens.empty()) return;
  for (int trial = 0; trial < (elements < kFewElements ? kTrialsForFew : kTrials); ++trial) {
    LineageTracer tracer(arguments);
    Noise noise(tracer, trial);
    run_again(launch, arguments, {&tracer, &noise});
    for (std::size_t i = 0; i < goldens.size(); ++i) {
      const Output& output = goldens[i].output;
      measure(goldens[i], StoredElements(output, arguments.buffers[output.buffer]), everything, excesses[i]);
    }
  }
  for (std::size_t i = 0; i < goldens.size(); ++i) allow_for(goldens[i], excesses[i]);
}

}  // namespace ptosim::driver
