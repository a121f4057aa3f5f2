#include "models/calibration/fit.hpp"

#include <fmt/format.h>
#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

namespace ptosim::models {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using Parameter = Catalogue::Parameter;

double time_of(const Catalogue& catalogue, KernelPoint& point) {
  const Chip& chip = point.replay.chip = catalogue.chip(point.replay.chip.name);
  return static_cast<double>(simulate(point.replay, Detail::None).cycles) / chip.clock_mhz + chip.launch_us;
}

/// A least-squares fit of one architecture's numbers to kernel times, on the logarithms of both. The slopes come from
/// finite differences.
class KernelFit {
 public:
  KernelFit(Catalogue& catalogue, std::vector<KernelPoint>& points, isa::Arch arch) : catalogue_(catalogue) {
    for (KernelPoint& point : points) {
      if (point.replay.chip.arch == arch) points_.push_back(&point);
    }
    for (const Parameter& parameter : catalogue.parameters()) {
      if (parameter.arch == arch && parameter.entry.prior) parameters_.push_back(&parameter);
    }
    priors_ = VectorXd(parameters_.size());
    for (Eigen::Index i = 0; i < priors_.size(); ++i) priors_[i] = std::log(*parameters_[i]->entry.prior);
  }

  void run(const Progress& progress) {
    if (points_.empty()) return;
    const std::string_view arch = name_of(points_.front()->replay.chip.arch);
    progress(fmt::format("fitting {} to all families", arch));
    // These slopes depend on no measured time, so even a fit that leaves a family out can start with them.
    const VectorXd every = weights("");
    const State start = state_at(priors_, every);
    const MatrixXd slopes = slopes_at(start, every);
    const VectorXd fitted = fit(start, slopes, every);

    std::set<std::string> families;
    for (const KernelPoint* point : points_) families.insert(point->family);
    for (const std::string& family : families) {
      progress(fmt::format("fitting {} without {}", arch, family));
      apply(fit(start, slopes, weights(family)));
      for (KernelPoint* point : points_) {
        if (point->family == family) point->held_out_us = time_of(catalogue_, *point);
      }
    }
    apply(fitted);
    for (KernelPoint* point : points_) point->predicted_us = time_of(catalogue_, *point);
  }

 private:
  /// How strongly numbers are pulled to their priors. A number that is e times its prior costs as much as an error of
  /// this size in every point.
  static constexpr double kPull = 0.015;

  struct State {
    VectorXd logs;
    VectorXd errors;
  };

  VectorXd fit(State state, const MatrixXd& first_slopes, const VectorXd& weights) const {
    constexpr int kRounds = 3;
    for (int round = 0; round < kRounds && !weights.isZero(); ++round)
      state = descend(state, round == 0 ? first_slopes : slopes_at(state, weights), weights);
    return state.logs;
  }

  /// Sets the numbers from their logarithms, and returns the logarithms of the values that they took after rounding.
  VectorXd apply(VectorXd logs) const {
    for (Eigen::Index i = 0; i < logs.size(); ++i) {
      const Parameter& parameter = *parameters_[i];
      parameter.set(std::max(std::exp(logs[i]), parameter.number.is_whole ? 1.0 : 0.0));
      logs[i] = std::log(parameter.value());
    }
    return logs;
  }

  /// Sets the numbers, and returns each point's error. A point of zero weight is not run.
  State state_at(const VectorXd& logs, const VectorXd& weights) const {
    State state{apply(logs), VectorXd::Zero(std::ssize(points_))};
    for (Eigen::Index i = 0; i < weights.size(); ++i) {
      if (weights[i] > 0) state.errors[i] = std::log(time_of(catalogue_, *points_[i]) / points_[i]->time_us);
    }
    return state;
  }

  /// Returns the slope of each point's error against each number. A number that is only a floor under some cost has no
  /// effect until it nears that cost, so a larger step is tried if the first shows none.
  MatrixXd slopes_at(const State& state, const VectorXd& weights) const {
    constexpr double kLeastSlope = 0.02;
    MatrixXd slopes(state.errors.size(), state.logs.size());
    for (Eigen::Index i = 0; i < state.logs.size(); ++i) {
      for (const double step : {0.2, 1.0}) {
        VectorXd logs = state.logs;
        logs[i] += parameters_[i]->number.is_whole ? std::max(step, std::log1p(std::exp(-logs[i]))) : step;
        const State moved = state_at(logs, weights);
        slopes.col(i) = (moved.errors - state.errors) / (moved.logs[i] - state.logs[i]);
        if ((slopes.col(i).array().abs() > kLeastSlope && weights.array() > 0).any()) break;
      }
    }
    return slopes;
  }

  VectorXd weights(const std::string& left_out) const {
    std::map<std::string, double> sizes;
    for (const KernelPoint* point : points_) {
      if (point->is_fitted() && point->family != left_out) sizes[point->family] += 1;
    }
    VectorXd result = VectorXd::Zero(std::ssize(points_));
    for (Eigen::Index i = 0; i < result.size(); ++i) {
      if (points_[i]->is_fitted() && points_[i]->family != left_out)
        result[i] = 1 / (sizes[points_[i]->family] * static_cast<double>(sizes.size()));
    }
    return result;
  }

  double loss(const State& state, const VectorXd& weights) const {
    return state.errors.cwiseAbs2().dot(weights) + kPull * kPull * (state.logs - priors_).squaredNorm();
  }

  VectorXd step_from(const State& state, const MatrixXd& slopes, const VectorXd& weights, double damping) const {
    const MatrixXd weighted = slopes.transpose() * weights.asDiagonal();
    MatrixXd normal = weighted * slopes;
    normal.diagonal().array() += kPull * kPull + damping;
    return normal.ldlt().solve(kPull * kPull * (priors_ - state.logs) - weighted * state.errors);
  }

  /// Takes Levenberg-Marquardt steps until they stop reducing the loss. Between steps, Broyden's rule corrects the
  /// slopes.
  State descend(State state, MatrixXd slopes, const VectorXd& weights) const {
    constexpr int kMaxSteps = 8;
    constexpr int kMaxIdleSteps = 2;
    constexpr double kLeastGain = 0.02;
    constexpr double kLongestStep = 0.7;
    double damping = kPull * kPull;
    for (int step = 0, idle = 0; step < kMaxSteps && idle < kMaxIdleSteps; ++step) {
      const VectorXd wanted = step_from(state, slopes, weights, damping);
      const State next = state_at(state.logs + wanted.cwiseMax(-kLongestStep).cwiseMin(kLongestStep), weights);
      const VectorXd moved = next.logs - state.logs;
      if (moved.isZero()) break;
      slopes += (next.errors - state.errors - slopes * moved) * moved.transpose() / moved.squaredNorm();
      const double gain = 1 - loss(next, weights) / loss(state, weights);
      idle = gain > kLeastGain ? 0 : idle + 1;
      damping *= gain > 0 ? 0.5 : 4;
      if (gain > 0) state = next;
    }
    return state;
  }

  Catalogue& catalogue_;
  std::vector<KernelPoint*> points_;
  std::vector<const Parameter*> parameters_;
  VectorXd priors_;
};

/// A number, and the points that depend on it.
struct FittedNumber {
  const Parameter* parameter;
  std::vector<std::size_t> points;
};

}  // namespace

void Catalogue::Parameter::set(double wanted) const {
  const double rounded = number.is_whole ? std::round(wanted) : std::stod(fmt::format("{:.3g}", wanted));
  for (double* copy : copies) *copy = std::clamp(rounded, number.least, number.most);
}

Catalogue::Catalogue() {
  std::map<std::pair<std::string, std::string>, std::size_t> positions;
  for (const std::string_view name : built_in_names()) {
    const Description description = built_in(name).value();
    for (const Number& number : numbers_of(chips_[description.name] = description.chip())) {
      const auto entry = description.entries.find(number.key);
      if (entry == description.entries.end()) continue;
      const auto [position, is_new] = positions.try_emplace({entry->second.owner, number.key}, parameters_.size());
      if (is_new) parameters_.push_back({entry->second.owner, entry->second, number, description.arch});
      parameters_[position->second].copies.push_back(number.value);
    }
  }
}

const Chip& Catalogue::chip(const std::string& name) const {
  if (const auto known = by_any_name_.find(name); known != by_any_name_.end()) return *known->second;
  const std::optional<Description> description = built_in(name);
  if (!description) throw std::invalid_argument(fmt::format("the chip {} is not built in", name));
  return *(by_any_name_[name] = &chips_.at(description->name));
}

std::vector<Description> Catalogue::descriptions() const {
  std::vector<Description> result;
  for (const std::string_view name : built_in_names()) {
    Description& description = result.emplace_back(built_in(name).value());
    for (const Parameter& parameter : parameters_) {
      if (parameter.owner == name) description.entries.at(parameter.number.key).value = parameter.value();
    }
  }
  return result;
}

int fit_to_ops(Catalogue& catalogue, const std::vector<OpPoint>& points) {
  std::map<std::pair<std::string, std::string>, double> sizes;
  for (const OpPoint& point : points) sizes[{point.set, point.chip}] += 1;
  std::vector<const Chip*> chips;
  std::vector<double> weights;
  for (const OpPoint& point : points) {
    chips.push_back(&catalogue.chip(point.chip));
    weights.push_back(1 / sizes[{point.set, point.chip}]);
  }
  const auto error_of = [&](std::size_t i) {
    return weights[i] * std::abs(points[i].predicted(*chips[i]) / points[i].cycles - 1);
  };

  std::vector<FittedNumber> levers;
  std::vector<double> errors(points.size());
  for (std::size_t i = 0; i < points.size(); ++i) errors[i] = error_of(i);
  for (const Parameter& parameter : catalogue.parameters()) {
    const Basis basis = parameter.entry.basis;
    if (parameter.entry.prior || (basis != Basis::Measured && basis != Basis::VendorModel)) continue;
    const double value = parameter.value();
    std::set<std::size_t> moved;
    for (const double factor : {0.5, 2.0}) {
      parameter.set(value * factor);
      for (std::size_t i = 0; i < points.size(); ++i) {
        if (error_of(i) != errors[i]) moved.insert(i);
      }
    }
    parameter.set(value);
    if (!moved.empty()) levers.push_back({&parameter, {moved.begin(), moved.end()}});
  }

  // The error is not smooth, so this tries steps instead of following a slope.
  const auto improves = [&](const FittedNumber& lever, double factor) {
    constexpr double kLeastGain = 1e-7;
    double gain = 0;
    for (const std::size_t i : lever.points) gain += error_of(i);
    const double value = lever.parameter->value();
    lever.parameter->set(value * factor);
    for (const std::size_t i : lever.points) gain -= error_of(i);
    if (gain <= kLeastGain) lever.parameter->set(value);
    return gain > kLeastGain;
  };
  for (bool has_moved = true; std::exchange(has_moved, false);) {
    for (const FittedNumber& lever : levers) {
      for (const double factor : {1.3, 1.1, 1.03, 1.01})
        has_moved = improves(lever, factor) || improves(lever, 1 / factor) || has_moved;
    }
  }
  return static_cast<int>(levers.size());
}

bool KernelPoint::is_fitted() const {
  constexpr double kLongestUs = 1000;
  return time_us <= kLongestUs || replay.recording.streams.size() == 1;
}

void predict(const Catalogue& catalogue, std::vector<KernelPoint>& points) {
  for (KernelPoint& point : points) point.predicted_us = time_of(catalogue, point);
}

void fit_to_kernels(Catalogue& catalogue, std::vector<KernelPoint>& points, const Progress& progress) {
  for (const isa::Arch arch : isa::kEveryArch.members()) KernelFit(catalogue, points, arch).run(progress);
}

}  // namespace ptosim::models
