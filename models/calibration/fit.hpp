// Fits the numbers of the built-in chips to measurements: first to single ops, and then to whole kernels.
#pragma once

#include <functional>

#include "models/calibration/op_rows.hpp"
#include "models/description.hpp"
#include "models/timeline.hpp"

namespace ptosim::models {

/// The built-in chips, with numbers that a fit can change. A number changes in every chip that inherits it.
class Catalogue {
 public:
  /// One number of a description, with its copies in all the chips that inherit it.
  struct Parameter {
    std::string owner;
    Description::Entry entry;  // The entry before any fit.
    Number number;
    isa::Arch arch = isa::Arch::A3;
    std::vector<double*> copies;

    double value() const { return *number.value; }
    /// Sets every copy, rounded to a whole number or to three digits, and clamped to the number's range.
    void set(double wanted) const;
  };

  Catalogue();
  Catalogue(const Catalogue&) = delete;
  Catalogue& operator=(const Catalogue&) = delete;

  /// Throws std::invalid_argument for a name that is not built in.
  const Chip& chip(const std::string& name) const;
  const std::vector<Parameter>& parameters() const { return parameters_; }
  std::vector<Description> descriptions() const;

 private:
  std::map<std::string, Chip> chips_;
  mutable std::map<std::string, const Chip*> by_any_name_;
  std::vector<Parameter> parameters_;
};

/// Fits the chips to measurements of single ops, and returns how many numbers took part. It adjusts each measured
/// number that some point depends on, to minimise the mean error. Each set of points on each chip weighs the same.
int fit_to_ops(Catalogue& catalogue, const std::vector<OpPoint>& points);

/// The measured time of one launch of a whole kernel, and the model's predictions for it.
struct KernelPoint {
  std::string family;
  std::string label;
  double time_us = 0;
  Replay replay;
  double predicted_us = 0;
  std::optional<double> held_out_us;  // The prediction of a fit that left out this point's whole family.

  /// Whether the point takes part in fits. A fit replays each point hundreds of times, so a long launch on several
  /// cores is only used to judge the result.
  bool is_fitted() const;
};

using Progress = std::function<void(const std::string&)>;

/// Sets each point's `predicted_us`.
void predict(const Catalogue& catalogue, std::vector<KernelPoint>& points);
/// Fits the numbers that have a prior to whole kernels, and sets both predictions of each point. Each family weighs the
/// same.
void fit_to_kernels(Catalogue& catalogue, std::vector<KernelPoint>& points, const Progress& progress);

}  // namespace ptosim::models
